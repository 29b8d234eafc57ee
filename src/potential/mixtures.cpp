#include "potential/mixtures.hpp"

#include <algorithm>
#include <cmath>

#include "potential/model/shapes.hpp"

namespace dptab::potential::detail {
namespace {

/// A member as a model that stands alone: with the exclusions of the whole.
Member standing_alone(const Model& whole, Member member) {
  Model& model = member.model;
  for (const int type : whole.atom_exclude_types)
    model.atom_exclude_types.push_back(member.type_for(type));
  for (const auto& [t, u] : whole.pair_exclude_types)
    model.pair_exclude_types.push_back({member.type_for(t), member.type_for(u)});
  if (!model.min_nbor_dist) model.min_nbor_dist = whole.min_nbor_dist;
  return member;
}

/// A member of no energy, in a model that has no other to carry its bias.
Member empty_member(const Model& whole) {
  Model model;
  model.type_map = whole.type_map;
  model.out_bias.resize(whole.types());
  PairTable& table = model.pair_table.emplace();
  table.coefficients.resize(std::size_t{4} * whole.types() * whole.types());
  table.step = table.rcut = 0.01;
  table.sel = 1;
  return {std::move(model), 1, {}};
}

/// The members that count, one of which has the bias of the whole.
std::vector<Member> members_with_bias(const Model& whole) {
  std::vector<Member> members;
  std::copy_if(whole.members.begin(), whole.members.end(), std::back_inserter(members),
               [](const Member& member) { return member.weight != 0; });
  auto carrier = std::find_if(members.begin(), members.end(), [](const Member& member) {
    return member.model.atom_exclude_types.empty() && std::abs(member.weight) >= 0.01;
  });
  if (carrier == members.end()) carrier = members.insert(members.end(), empty_member(whole));
  std::vector<double>& bias = carrier->model.final_bias;
  bias.resize(carrier->model.types());
  for (int type = 0; type < whole.types(); ++type)
    bias[carrier->type_for(type)] += energy_bias(whole, type) / carrier->weight;
  return members;
}

std::vector<LinearTerm> plan_terms(const Model& model, const Options& options) {
  double weights = 0;
  for (const Member& member : model.members) {
    if (!member.model.descriptors.empty() || !member.model.members.empty())
      weights += std::abs(member.weight);
  }
  Options own = options;
  own.tolerance /= std::max(weights, 1.0);

  std::vector<LinearTerm> terms;
  for (Member& listed : members_with_bias(model)) {
    Member member = standing_alone(model, std::move(listed));
    LinearTerm term{Potential(std::move(member.model), own), member.weight, {}};
    for (int type = 0; type < model.types(); ++type) term.types.push_back(member.type_for(type));
    const std::vector<LinearTerm>& nested = term.potential.plan()->terms;
    if (nested.empty()) terms.push_back(term);
    for (const LinearTerm& inner : nested) {
      terms.push_back({inner.potential, term.weight * inner.weight, inner.types_for(term.types)});
    }
  }
  return terms;
}

Report report_of(const std::vector<LinearTerm>& terms) {
  Report sum;
  for (const LinearTerm& term : terms) {
    const Report& report = term.potential.report();
    sum.tables.insert(sum.tables.end(), report.tables.begin(), report.tables.end());
    if (sum.why_exact.empty() && !report.why_exact.empty())
      sum.why_exact = "for a member of the linear model, " + report.why_exact;
    sum.table_distance = std::max(sum.table_distance, report.table_distance);
    sum.force_error += std::abs(term.weight) * report.force_error;
    sum.energy_error += std::abs(term.weight) * report.energy_error;
  }
  return sum;
}

}  // namespace

std::variant<Plan, std::string> plan_under_pair_table(const std::shared_ptr<const Model>& model,
                                                      Options options, const Planner& planner) {
  // Without the biases, an error in the energy is not measured against their size.
  const auto networks = std::make_shared<Model>(*model);
  networks->pair_table.reset();
  networks->final_bias.clear();
  networks->out_bias = networks->fitting.bias_atom_e = std::vector<double>(model->types());
  // The switch's slope turns that error, a tenth of the tolerance, into one of the forces.
  const double steepest =
      15 / (8 * (model->pair_table->switch_end - model->pair_table->switch_start));
  options.tolerance /= 1 + steepest / 10;
  std::variant<Plan, std::string> found = planner(networks, options);
  if (Plan* plan = std::get_if<Plan>(&found)) {
    plan->model = model;
    plan->report.force_error += steepest * plan->report.energy_error;
  }
  return found;
}

const Report& SummedReport::of(const std::vector<LinearTerm>& terms) {
  const std::lock_guard<std::mutex> lock(mutex_);
  std::vector<const Report*> parts;
  for (const LinearTerm& term : terms) parts.push_back(&term.potential.report());
  if (sums_.empty() || parts != parts_) sums_.push_back(report_of(terms));
  parts_ = std::move(parts);
  return sums_.back();
}

std::shared_ptr<const Plan> plan_without_descriptors(Model model, const Options& options) {
  const auto plan = std::make_shared<Plan>();
  plan->options = options;
  if (!model.members.empty()) plan->terms = plan_terms(model, options);
  plan->report_of_terms = std::make_shared<SummedReport>();
  plan->model = std::make_shared<const Model>(std::move(model));
  return plan;
}

}  // namespace dptab::potential::detail
