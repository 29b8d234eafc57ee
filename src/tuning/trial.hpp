#pragma once

#include <dptab/tuning/detail/choice.hpp>
#include <optional>
#include <vector>

namespace dptab::detail {

/// While one exists, it notes the problems of this thread's launches, and decides for one of them.
/// That lets a sweep reach the kernels inside a larger call, such as a step of the evaluator.
class Trial {
 public:
  Trial();
  ~Trial();
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;

  /// Each once, in the order of their first launches.
  const std::vector<Problem>& problems() const { return problems_; }

  /// As if the caller had passed `params` with `problem`, but without rules even if all are open.
  void force(const Problem& problem, const LaunchParams& params) { forced_ = {problem, params}; }

  /// For `choose_launch`.
  const LaunchParams* visit(const Problem& problem);

 private:
  std::vector<Problem> problems_;
  std::optional<std::pair<Problem, LaunchParams>> forced_;
};

/// What a call without parameters of its own gets from `tuning`.
Choice choice_by_rules(const Tuning& tuning, const Problem& problem);

}  // namespace dptab::detail
