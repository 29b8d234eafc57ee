#include "potential/tables/plans_by_types.hpp"

#include <algorithm>

#include "potential/model/shapes.hpp"
#include "potential/refine_tables.hpp"

namespace dptab::potential::detail {
namespace {

bool has_tables_for_pairs(const Model& model, bool folds_gates) {
  return std::any_of(model.descriptors.begin(), model.descriptors.end(), [&](const Descriptor& d) {
    const KindTraits traits = traits_of(d);
    return (embeds_by_centre(d) || traits.embeds_pairs || traits.has_type_vector) &&
           !leaves_strip_to_kernels(d, {{}, 0, folds_gates});
  });
}

long count_of(const TypeSet& types) { return std::count(types.begin(), types.end(), true); }

}  // namespace

Plan plan_without_tables(std::shared_ptr<const Model> model, const Options& options) {
  const bool stored =
      std::any_of(model->descriptors.begin(), model->descriptors.end(), has_stored_tables);
  return {std::move(model), options, {}, stored ? Method::plain : Method::products, {}, {}};
}

Plan plan_for(const std::shared_ptr<const Model>& model, const Options& options,
              const TypeSet& in_use) {
  std::variant<Plan, std::string> tabulated = plan_with_tables(model, options, in_use);
  if (Plan* found = std::get_if<Plan>(&tabulated)) {
    found->options = options;
    return std::move(*found);
  }
  Plan plan = plan_without_tables(model, options);
  plan.report.why_exact = std::get<std::string>(tabulated);
  return plan;
}

bool should_await_types(const Model& model) {
  constexpr int few_types = 4;
  return model.types() > few_types && has_tables_for_pairs(model, true) &&
         obstacle_to_tables(model).empty();
}

bool serves(const Plan& plan, const TypeSet& types) {
  for (std::size_t type = 0; type < plan.in_use.size(); ++type) {
    if (types[type] && !plan.in_use[type]) return false;
  }
  return true;
}

PlansByTypes::PlansByTypes(std::shared_ptr<const Model> model, const Options& options)
    : model_(std::move(model)), options_(options), met_(model_->types()) {}

std::shared_ptr<const Plan> PlansByTypes::serving(const TypeSet& types) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (plan_ && !only_for_report_ && serves(*plan_, types)) return plan_;
  for (std::size_t type = 0; type < met_.size(); ++type) met_[type] = met_[type] || types[type];
  TypeSet in_use = is_time_for_all_types() ? TypeSet(met_.size(), true) : met_;
  if (count_of(in_use) == 0) in_use[0] = true;
  if (!only_for_report_ || count_of(in_use) < model_->types()) build(in_use);
  only_for_report_ = false;
  return plan_;
}

bool PlansByTypes::has_plan() const {
  const std::lock_guard<std::mutex> lock(mutex_);
  return plan_ != nullptr;
}

const Report& PlansByTypes::report() {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (!plan_) {
    build(TypeSet(met_.size(), true));
    only_for_report_ = true;
  }
  return reports_.back();
}

void PlansByTypes::build(const TypeSet& in_use) {
  auto plan = std::make_shared<const Plan>(plan_for(model_, options_, in_use));
  reports_.push_back(plan->report);
  plan_ = std::move(plan);
}

/// Where types keep turning up, as in a data set of many compounds, building again for each would
/// cost more than it saves.
bool PlansByTypes::is_time_for_all_types() const {
  constexpr std::size_t most_builds = 4;
  return count_of(met_) > max_types_for_folded_gates &&
         (reports_.size() >= most_builds || !has_tables_for_pairs(*model_, false));
}

}  // namespace dptab::potential::detail
