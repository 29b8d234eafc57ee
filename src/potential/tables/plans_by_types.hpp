#pragma once

// A model may know 118 elements while a run has three, and tables for all pairs of those would be
// too many and too wide. So they wait until an evaluator has seen the types of its atoms.

#include <deque>
#include <mutex>

#include "potential/tables/plan.hpp"

namespace dptab::potential::detail {

/// The plan that evaluates a valid model's networks, or its stored tables, as they are.
Plan plan_without_tables(std::shared_ptr<const Model> model, const Options& options);

/// A plan with tables for the types `in_use` or, if there are none, one that says why.
Plan plan_for(const std::shared_ptr<const Model>& model, const Options& options,
              const TypeSet& in_use);

/// Whether the model has so many types, and tables for pairs of them, that it should wait.
bool should_await_types(const Model& model);

/// Whether the plan is right for a system with these types.
bool serves(const Plan& plan, const TypeSet& types);

/// The plan for all types that any user of a potential has met. Any thread may call.
class PlansByTypes {
 public:
  PlansByTypes(std::shared_ptr<const Model> model, const Options& options);

  /// Builds a new plan if the last one does not serve `types`.
  std::shared_ptr<const Plan> serving(const TypeSet& types);
  bool has_plan() const;
  /// Of the last plan. Before the first, that of one for all types.
  const Report& report();

 private:
  void build(const TypeSet& in_use);
  bool is_time_for_all_types() const;

  std::shared_ptr<const Model> model_;
  Options options_;
  mutable std::mutex mutex_;
  TypeSet met_;
  std::shared_ptr<const Plan> plan_;
  bool only_for_report_ = false;
  std::deque<Report> reports_;  ///< of all plans so far, since callers hold references
};

}  // namespace dptab::potential::detail
