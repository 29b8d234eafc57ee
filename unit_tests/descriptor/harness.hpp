#pragma once

// Runs any descriptor pass on any space from plain host arrays, so that tests are not templates.

#include <cstdint>
#include <dptab/core/launch_params.hpp>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace dptab {
class ReducedTableData;
class TableData;
}  // namespace dptab

namespace dptab::test {

enum class Kind { se_a, se_r, se_t, se_t_tebd };
enum class Pass { forward, grad, grad_grad };

inline const std::vector<Kind> all_kinds{Kind::se_a, Kind::se_r, Kind::se_t, Kind::se_t_tebd};
inline const std::vector<Pass> all_passes{Pass::forward, Pass::grad, Pass::grad_grad};

std::string name_of(Kind kind);
std::string name_of(Pass pass);
inline bool is_angular(Kind kind) { return kind == Kind::se_t || kind == Kind::se_t_tebd; }

/// Flat arrays by their names in a case file.
using Arrays = std::map<std::string, std::vector<double>>;

struct Sizes {
  std::int64_t nloc = 3;
  std::int64_t nnei = 5;
  std::int64_t width = 8;
  std::int64_t nnei_i = 2;  ///< angular kinds only
  std::int64_t basis = 4;   ///< se_a only, as are the next two
  bool two_embed = false;
  bool is_sorted = false;
};

struct Case {
  Kind kind;
  Sizes sizes;
  std::shared_ptr<const TableData> table;
  Arrays arrays;

  /// The name of the array that the table is evaluated at.
  const char* x_name() const { return kind == Kind::se_r ? "em" : "em_x"; }
  std::vector<std::int64_t> extents(const std::string& array) const;
  std::size_t size(const std::string& array) const;
};

struct RunOptions {
  LaunchParams params{};
  bool misaligned = false;  ///< start every array one element past a 16-byte boundary
  bool separate_instance = false;
  const ReducedTableData* reduced = nullptr;  ///< to use in place of the case's table
};

/// One space in one precision. `run` poisons the outputs first and checks the memory around them.
struct Runner {
  std::string name;
  bool single_precision;
  int wave_size;  ///< 0 on a CPU space
  std::function<Arrays(const Case&, Pass, const RunOptions&)> run;

  /// As a fraction of an array's largest value.
  double tolerance() const { return single_precision ? 1e-5 : 1e-12; }
};

std::vector<Runner> all_runners();
Arrays run_reference(const Case& c, Pass pass);

/// The default, every shape that the pass offers, and the tiled one with a wave per neighbour.
std::vector<LaunchParams> launches_of(const Runner& runner, Kind kind, Pass pass);

/// Smooth channels on [-1, 3), or on [-3, 3) for an angular kind; `slope` receives the derivative.
double test_function(double x, std::int64_t channel, double* slope = nullptr);

/// Inputs of all passes, exact in float, inside and beyond the table; a sorted case has padding.
Case random_case(Kind kind, const Sizes& sizes, unsigned seed = 1);

/// Compares each array of `actual` with its namesake. NaNs must stand in the same places.
void expect_close(const Arrays& actual, const Arrays& expected, double tolerance);

/// Runs `pass` in every launch shape on every runner.
void expect_everywhere(const Case& c, Pass pass, const Arrays& expected, RunOptions options = {});

/// The same for all three passes, against the reference.
void expect_reference_everywhere(const Case& c, const RunOptions& options = {});

}  // namespace dptab::test
