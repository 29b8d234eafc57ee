#pragma once

// The plans of models with a pair table or with members, which rest on those of simpler models.

#include <deque>
#include <functional>
#include <mutex>
#include <variant>

#include "potential/tables/plan.hpp"

namespace dptab::potential::detail {

/// A plan with tables, or why there is none.
using Planner = std::function<std::variant<Plan, std::string>(const std::shared_ptr<const Model>&,
                                                              const Options&)>;

/// Has the networks planned without the model's pair table, which would hide their tables' errors
/// where it has taken over, and so finely that `options` hold once it is mixed in.
std::variant<Plan, std::string> plan_under_pair_table(const std::shared_ptr<const Model>& model,
                                                      Options options, const Planner& planner);

/// The report of a linear model, which changes when a term gets tables for new types.
class SummedReport {
 public:
  /// Any thread may call, and what it gets stays valid.
  const Report& of(const std::vector<LinearTerm>& terms);

 private:
  std::mutex mutex_;
  std::vector<const Report*> parts_;  ///< of the last sum
  std::deque<Report> sums_;
};

/// The plan of a linear model, whose terms together keep `options`, or of a pair table alone.
std::shared_ptr<const Plan> plan_without_descriptors(Model model, const Options& options);

}  // namespace dptab::potential::detail
