#pragma once

// The building blocks without their templates, so that one file alone compiles Kokkos for them.

#include <cstdint>
#include <dptab/core/launch_params.hpp>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace dptab::test {

using Count = std::int64_t;

enum class Element { f64, f32, f16, bf16, fp8, int8, i32, i64, affine, triangle };

/// x -> a x + b modulo 2^32. Composing these does not commute.
struct Affine {
  std::uint32_t a, b;
};

/// The matrix ((a, b), (0, c)) modulo 2^32. Its 12 bytes do not divide a vector load.
struct Triangle {
  std::uint32_t a, b, c;
};

/// An array argument; without a `rank` it is omitted.
struct Operand {
  void* data = nullptr;
  int rank = -1;
  Count rows = 0;
  Count width = 0;  ///< the only extent of a vector
  Count stride = 0;
  Element element = Element::f64;
};

struct NormCall {
  bool centered = false;
  Operand x, gamma, beta, residual, smooth_scale, out, residual_out, q, scale;
  double eps = 1e-5;
  bool truncates = false;
};

struct NormBackwardCall {
  bool centered = false;
  Operand x, gamma, dy, d_residual_out, dx, dgamma, dbeta, statistics;
  double eps = 1e-5;
};

struct GroupCall {
  Operand x, q, scale, packed_scale;
  Count group_size = 128;
  double eps = 1e-10;
  bool truncates = false;
};

struct RouteOperands {
  Operand offsets, slot, source, out_of_range;
};

/// A workspace and the scans on it: sums, or products of `Affine` and `Triangle`.
struct Scanner {
  std::function<void(bool exclusive, const Operand& x, const Operand& out, const Operand& total,
                     const LaunchParams&)>
      run;
  std::uint64_t* counter = nullptr;
  Count state_words = 0;
};

class Backend {
 public:
  virtual ~Backend() = default;

  std::string name;
  int wave_size = 0;  ///< 0 on a CPU space
  bool is_checker = false;

  virtual std::shared_ptr<char> allocate(std::size_t bytes) const = 0;
  /// Both block, and come after all earlier calls.
  virtual void upload(void* to, const void* from, std::size_t bytes) const = 0;
  virtual void download(void* to, const void* from, std::size_t bytes) const = 0;

  virtual Scanner scanner(Element element, Count max_length) const = 0;
  /// Each team of `team_size` threads scans its part of `x` twice; `out` gets a `Scanned` for each.
  virtual void team_scan(const Operand& x, const Operand& out, int team_size) const = 0;
  virtual void norm(const NormCall& call, const LaunchParams& params) const = 0;
  virtual void norm_backward(const NormBackwardCall& call, const LaunchParams& params) const = 0;
  virtual void softmax(const Operand& x, const Operand& out, const LaunchParams& params) const = 0;
  virtual void softmax_backward(const Operand& y, const Operand& dy, const Operand& dx,
                                const LaunchParams& params) const = 0;
  virtual void group_quantize(const GroupCall& call, const LaunchParams& params) const = 0;
  virtual void route(const Operand& bucket, const RouteOperands& routes, Count workspace_length,
                     const LaunchParams& params) const = 0;
  virtual void dispatch(const RouteOperands& routes, const Operand& x, const Operand& grouped,
                        const LaunchParams& params) const = 0;
  virtual void combine(const RouteOperands& routes, const Operand& grouped, const Operand& weight,
                       const Operand& out, const LaunchParams& params) const = 0;
};

using Backends = std::vector<std::unique_ptr<Backend>>;

/// Every space of this build, the checker's included.
Backends all_backends();
/// The checker with teams that start and take turns in reverse and random orders, if it is built.
Backends hostile_backends();

/// Conversions between doubles and the numeric elements, by the library's own functions.
void encode(Element element, const double* values, Count count, void* stored);
void decode(Element element, const void* stored, Count count, double* values);

}  // namespace dptab::test
