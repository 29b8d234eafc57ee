#pragma once

// The plans of models with a pair table or with members, which rest on those of simpler models.

#include <functional>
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

/// The plan of a linear model, whose terms together keep `options`, or of a pair table alone.
std::shared_ptr<const Plan> plan_without_descriptors(Model model, const Options& options);

}  // namespace dptab::potential::detail
