#pragma once

// The evaluator for programs that keep their atoms on the host. It copies to and from the device,
// blocks, and needs no Kokkos header.

#include <dptab/potential/batch.hpp>
#include <dptab/potential/potential.hpp>
#include <dptab/potential/types.hpp>
#include <memory>
#include <string>
#include <vector>

namespace dptab::potential {
namespace detail {
class HostEvaluator;
}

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
  /// A dipole or polarizability model has these two instead: its arrays above are empty, and its
  /// energy and virial are NaN.
  std::vector<double> tensor{};       ///< (3 or 9)
  std::vector<double> atom_tensor{};  ///< (centres, 3 or 9)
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

  /// Evaluates any number of frames. Throws for arrays that do not fit together; what is wrong with
  /// one frame is in the results.
  const BatchResults& evaluate_batch(const Batch& batch);
  /// The descriptor of each atom, evaluated exactly. It needs neither fparam nor aparam.
  const BatchDescriptors& describe(const Batch& batch);

 private:
  std::unique_ptr<detail::HostEvaluator> evaluator_;
};

/// Several models that share one copy of the atoms, one neighbour list and one workspace. They may
/// differ in anything but the number of their parameters, if they have any.
class Committee {
 public:
  /// `types[m][t]` is member m's type for the caller's type t. Without `types`, the caller's are
  /// those of the first member, and the others' are matched by name, or by number if either model
  /// names no elements. An atom of a type that a member lacks is an error for that member.
  explicit Committee(const std::vector<Potential>& members, const std::string& space = "",
                     const MemberTypes& types = {});
  ~Committee();
  Committee(Committee&&) noexcept;
  Committee& operator=(Committee&&) noexcept;

  /// Replaces the constructor's `types`, and forgets the list.
  void map_types(const MemberTypes& types);

  /// One result for each member.
  const std::vector<BatchResults>& evaluate_batch(const Batch& batch);

  /// As for a `Calculator`. The list must reach as far as the largest cutoff.
  void set_neighbours(Span<std::int32_t> types, Span<std::int64_t> offsets,
                      Span<std::int32_t> indices);
  /// Makes that list itself. It serves for these positions only.
  void find_neighbours(Span<std::int32_t> types, const Cell& cell, Span<double> positions);
  /// Evaluates one member with the list. Its results stay valid until it is evaluated again.
  const Results& evaluate(int member, const Request& request);

 private:
  std::unique_ptr<detail::HostEvaluator> evaluator_;
};

}  // namespace dptab::potential
