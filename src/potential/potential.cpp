#include <algorithm>
#include <cmath>
#include <dptab/core/error.hpp>

#include "potential/mixtures.hpp"
#include "potential/tables/plans_by_types.hpp"

namespace dptab::potential {
namespace {

using detail::Method;
using detail::Plan;
using dptab::detail::fail;

constexpr const char* operation = "dptab::potential::Potential";

void check(const Options& options) {
  if (!(options.tolerance > 0 && std::isfinite(options.tolerance))) {
    fail(operation, "tolerance must be positive and finite, got ", options.tolerance);
  }
  constexpr double shortest = 0.01;
  if (options.table_distance != 0 &&
      !(options.table_distance >= shortest && std::isfinite(options.table_distance))) {
    fail(operation, "table_distance must be 0, or finite and at least ", shortest, ", got ",
         options.table_distance);
  }
  if (options.chunk_atoms < 0) {
    fail(operation, "chunk_atoms must not be negative, got ", options.chunk_atoms);
  }
  if (options.exact && options.precision != Precision::f64) {
    fail(operation, "the exact evaluation is in double precision; it cannot also be mixed");
  }
  if (!Kokkos::is_initialized()) fail(operation, "Kokkos is not initialised");
}

}  // namespace

Potential detail::plain_potential(std::shared_ptr<const Model> model) {
  return Potential(
      std::make_shared<const Plan>(Plan{std::move(model), {}, {}, Method::plain, {}, {}}));
}

Potential::Potential(Model model, const Options& options)
    : Potential(std::make_shared<const Model>(std::move(model)), options) {}

Potential::Potential(const std::shared_ptr<const Model>& shared, const Options& options) {
  if (!shared) detail::fail("dptab::potential::Potential", "the model is null");
  check(options);
  validate(*shared);
  if (shared->descriptors.empty()) {
    plan_ = detail::plan_without_descriptors(*shared, options);
    return;
  }
  Plan plan = detail::plan_without_tables(shared, options);
  if (!options.exact && detail::should_await_types(*shared)) {
    plan.by_types = std::make_shared<detail::PlansByTypes>(shared, options);
  } else if (!options.exact) {
    plan = detail::plan_for(shared, options, detail::TypeSet(shared->types(), true));
  }
  plan_ = std::make_shared<const Plan>(std::move(plan));
}

void Potential::expect_types(const std::vector<std::int32_t>& types) const {
  detail::TypeSet expected(model().types());
  for (const std::int32_t type : types) {
    if (type >= 0 && type < model().types()) expected[type] = true;
  }
  if (plan_->by_types) plan_->by_types->serving(expected);

  std::vector<std::int32_t> each_once;
  for (int type = 0; type < model().types(); ++type) {
    if (expected[type]) each_once.push_back(type);
  }
  for (const detail::LinearTerm& term : plan_->terms)
    term.potential.expect_types(term.types_for(each_once));
}

bool Potential::awaits_types() const {
  return (plan_->by_types && !plan_->by_types->has_plan()) ||
         std::any_of(plan_->terms.begin(), plan_->terms.end(),
                     [](const auto& term) { return term.potential.awaits_types(); });
}

const Model& Potential::model() const { return *plan_->model; }
const Options& Potential::options() const { return plan_->options; }
const Report& Potential::report() const {
  if (plan_->report_of_terms) return plan_->report_of_terms->of(plan_->terms);
  return plan_->by_types ? plan_->by_types->report() : plan_->report;
}

}  // namespace dptab::potential
