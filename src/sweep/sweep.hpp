#pragma once

// Checks and times the candidates of a line, and makes rules of the fastest.

#include "sweep/bench.hpp"
#include "tuning/rules.hpp"

namespace dptab::sweep {

struct Timing {
  LaunchParams params;
  double seconds = 0;
  bool refined = false;  ///< from the rounds that decided
};

/// The measurements of one problem.
struct Point {
  detail::Problem problem;
  std::vector<Timing> timings;  ///< of every candidate that gave the right results
  std::vector<std::pair<LaunchParams, std::string>> faults;  ///< the others, and what was wrong
  Timing by_default;
  Timing in_force;  ///< what the rules gave before this sweep
  Timing best;
  /// Open if the default is as good as the best; else that of the size before, if it is.
  LaunchParams chosen;
};

class Sweep {
 public:
  explicit Sweep(Bench& bench);

  /// Calls `report(point)` for each problem that the line's calls pose. Throws `Error` if the
  /// default gives wrong results.
  std::vector<Point> measure(const Line& line, const std::function<void(const Point&)>& report);

 private:
  Bench& bench_;
  std::vector<std::unique_ptr<Stopwatch>> stopwatches_;
};

/// Buckets end halfway between the measured sizes, on a logarithmic scale.
std::vector<detail::Rule> rules_from(const std::vector<Point>& points);

/// Such as "tiled:128:8:1".
std::string describe(const LaunchParams& params);

}  // namespace dptab::sweep
