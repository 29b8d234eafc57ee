#pragma once

// The evaluator for programs that keep their atoms on the host. It copies to and from the device,
// blocks, and needs no Kokkos header.

#include <dptab/potential/potential.hpp>
#include <dptab/potential/types.hpp>
#include <memory>
#include <string>
#include <vector>

namespace dptab::potential {
namespace detail {
class HostEvaluator;
}

/// Values that the caller owns.
template <class T>
struct Span {
  Span() = default;
  Span(const T* first, std::size_t count) : data(first), size(count) {}
  Span(const std::vector<T>& values)  // NOLINT(google-explicit-constructor)
      : data(values.data()), size(values.size()) {}

  const T* data = nullptr;
  std::size_t size = 0;
};

struct Request {
  Span<double> positions{};  ///< (atoms, 3)
  Span<double> fparam{};
  Span<double> aparam{};  ///< (centres, count)
  bool atom_virial = false;
};

/// `Outputs` in evaluator.hpp defines each.
struct Results {
  double energy = 0;
  std::array<double, 9> virial{};
  std::vector<double> forces;       ///< (atoms, 3)
  std::vector<double> atom_energy;  ///< (centres)
  std::vector<double> atom_virial;  ///< (atoms, 9), or empty unless requested
  Status status;
};

/// Kokkos must be initialised while one exists. Results stay valid until the next call.
class Calculator {
 public:
  /// The spaces of this build, fastest first: "cuda", "hip", "openmp", "threads", "serial".
  static std::vector<std::string> spaces();

  /// An empty `space` is the fastest.
  explicit Calculator(const Potential& potential, const std::string& space = "");
  ~Calculator();
  Calculator(Calculator&&) noexcept;
  Calculator& operator=(Calculator&&) noexcept;

  /// Finds the neighbours in `cell` and evaluates.
  const Results& evaluate(Span<std::int32_t> types, const Cell& cell, const Request& request);

  /// Copies a full list: centre i has `indices` from `offsets[i]` up to `offsets[i + 1]`, and the
  /// atoms after the centres are ghosts.
  void set_neighbours(Span<std::int32_t> types, Span<std::int64_t> offsets,
                      Span<std::int32_t> indices);
  /// Evaluates with the list of `set_neighbours`.
  const Results& evaluate(const Request& request);

 private:
  std::unique_ptr<detail::HostEvaluator> evaluator_;
};

}  // namespace dptab::potential
