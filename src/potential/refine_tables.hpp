#pragma once

#include <variant>

#include "potential/tables/plan.hpp"

namespace dptab::potential::detail {

/// Returns a plan whose tables keep the tolerance for the types `in_use`, or why there is none.
std::variant<Plan, std::string> plan_with_tables(const std::shared_ptr<const Model>& model,
                                                 const Options& options, const TypeSet& in_use);

}  // namespace dptab::potential::detail
