// How an error in the tables reaches the forces depends on the fitting nets. So it is measured,
// with the evaluator itself, and the tables are made as fine as that says.

#include "potential/refine_tables.hpp"

#include <algorithm>
#include <cmath>
#include <dptab/potential/evaluator.hpp>

#include "core/instantiate.hpp"
#include "potential/mixtures.hpp"
#include "potential/model/traits.hpp"
#include "potential/tables/nest_basis.hpp"
#include "potential/tables/probe.hpp"
#include "potential/tables/products.hpp"
#include "potential/tables/shorten_basis.hpp"

namespace dptab::potential::detail {
namespace {

/// The probe sees a few hundred atoms and a run billions. The error of a run is taken to be this
/// many times the probe's: for tables, and for the rounding of mixed precision, which varies less.
constexpr double table_margin = 10;
constexpr double rounding_margin = 3;

double table_distance(const Model& model, const Options& options) {
  if (options.table_distance > 0) return options.table_distance;
  const double closest = model.min_nbor_dist.value_or(0);
  return closest > 0.1 && closest < model.cutoff() ? 0.75 * closest : 0.6;
}

struct ProbeResults {
  std::vector<double> forces;
  std::vector<double> atom_energy;
};

/// Returns nothing if the model overflows, after which the evaluator gives NaN throughout.
std::optional<ProbeResults> evaluate(const Probe& probe, const Potential& potential) {
  using Space = PlainHostSpace;
  using Memory = Space::memory_space;
  const auto size_of = [](const auto& values) { return static_cast<Index>(values.size()); };
  const Model& model = potential.model();
  const Index atoms = size_of(probe.types);
  const Index centres = size_of(probe.offsets) - 1;
  NeighbourList<Memory> list;
  list.offsets = {probe.offsets.data(), {centres + 1}};
  list.indices = {probe.indices.data(), {size_of(probe.indices)}};
  const Inputs<Memory> inputs{{probe.positions.data(), {atoms, 3}},
                              {model.fitting.fparam_avg.data(), {model.fparams()}},
                              {probe.aparam.data(), {centres, model.aparams()}}};
  ProbeResults results{std::vector<double>(3 * atoms), std::vector<double>(centres)};
  Outputs<Memory> outputs;
  if (const Index size = model.tensor_size(); size > 0) {
    results.atom_energy.resize(centres * size);
    outputs.atom_tensor = {results.atom_energy.data(), {centres, size}};
  } else {
    outputs.forces = {results.forces.data(), {atoms, 3}};
    outputs.atom_energy = {results.atom_energy.data(), {centres}};
  }

  const Space space;
  Evaluator<Space> evaluator(space, potential);
  evaluator.prepare(space, {probe.types.data(), {atoms}}, list);
  evaluator.compute(space, inputs, outputs);
  space.fence();
  if (std::isnan(results.atom_energy[0])) return std::nullopt;
  // An atom's tensor is held to the bound of its energy, and the report gives it for both.
  if (model.tensor_size() > 0) results.forces = results.atom_energy;
  return results;
}

double largest_error(const std::vector<double>& found, const std::vector<double>& exact) {
  double largest = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const double error = std::abs(found[i] - exact[i]) / std::max(1.0, std::abs(exact[i]));
    largest = std::max(largest, error);
  }
  return largest;
}

class Refinement {
 public:
  Refinement(const std::shared_ptr<const Model>& model, const TableScope& scope)
      : scope_(scope),
        probe_(*model, scope),
        exact_(evaluate(probe_, plain_potential(model))),
        plan_(std::make_shared<Plan>(Plan{model, {}, {}, Method::tables, {}, {}})) {
    plan_->in_use = scope.in_use;
    plan_->report.table_distance = scope.distance;
    plan_->tables.resize(model->descriptors.size());
    if (!exact_) obstacle_ = overflows;
  }

  /// Why the last call has failed; empty if none has.
  const std::string& obstacle() const { return obstacle_; }
  Plan& plan() { return *plan_; }
  void fold_gates(bool folds) { scope_.folds_gates = folds; }

  bool tabulate_member(std::size_t i, double tolerance) {
    // The old tables go first, since those of many types are large.
    plan_->tables[i] = {};
    auto tables = tabulate(*plan_->model, plan_->model->descriptors[i], scope_, tolerance);
    if (tables) plan_->tables[i] = std::move(*tables);
    return tables.has_value();
  }

  /// Evaluates the probe with the present tables.
  std::optional<ProbeResults> results() {
    const Model& model = *plan_->model;
    for (std::size_t i = 0; i < plan_->tables.size(); ++i)
      plan_->tables[i].products = products_of(model, model.descriptors[i], plan_->tables[i]);
    plan_->first_layers.clear();
    plan_->first_layers = fold(model, plan_->tables, scope_.in_use);
    auto found = evaluate(probe_, Potential(plan_));
    if (!found) obstacle_ = overflows;
    return found;
  }

  /// The difference from `other`, or from the networks, as an error in a force.
  double error_of(const ProbeResults& found, const ProbeResults* other = nullptr) const {
    const ProbeResults& expected = other != nullptr ? *other : *exact_;
    return std::max(largest_error(found.forces, expected.forces),
                    10 * largest_error(found.atom_energy, expected.atom_energy));
  }

  /// Gives a member `other` tables if the probe's error with them is at most `allowed`. Returns
  /// that error.
  double try_tables(std::size_t i, DescriptorTables other, double allowed) {
    std::swap(plan_->tables[i], other);
    std::vector<Layer> first_layers = std::move(plan_->first_layers);
    const std::optional<ProbeResults> found = results();
    const double error = found ? error_of(*found) : INFINITY;
    if (error <= allowed) {
      report(*found, table_margin);
    } else {
      plan_->tables[i] = std::move(other);
      plan_->first_layers = std::move(first_layers);
    }
    return error;
  }

  void report(const ProbeResults& found, double margin) {
    plan_->report.force_error = margin * largest_error(found.forces, exact_->forces);
    plan_->report.energy_error = margin * largest_error(found.atom_energy, exact_->atom_energy);
  }

 private:
  static constexpr const char* overflows =
      "the model overflows on the neighbourhoods that would test its tables";

  TableScope scope_;
  Probe probe_;
  std::optional<ProbeResults> exact_;
  std::shared_ptr<Plan> plan_;
  std::string obstacle_;
};

/// Rough tables are quick to make, and tell how each member's tolerance turns into an error.
/// Returns the tolerances that should give the probe an error of `aim`, or none if that fails.
std::vector<double> first_tolerances(Refinement& refinement, double aim) {
  const std::size_t members = refinement.plan().tables.size();
  const double rough = std::min(1e4 * aim, 1.0);
  for (std::size_t i = 0; i < members; ++i) {
    if (!refinement.tabulate_member(i, rough)) return {};
  }
  std::optional<ProbeResults> before = refinement.results();
  std::vector<double> tolerances;
  for (std::size_t i = 0; before && i < members; ++i) {
    double error = refinement.error_of(*before);
    // What changes when one member gets much finer was its share; the last has what is left.
    if (i + 1 < members) {
      if (!refinement.tabulate_member(i, rough / 100)) return {};
      std::optional<ProbeResults> after = refinement.results();
      if (!after) return {};
      error = refinement.error_of(*after, &*before);
      before = std::move(after);
    }
    const double share = aim / std::sqrt(static_cast<double>(members));
    // Rough tables that happen to be good say little, so they are not trusted to be any rougher.
    tolerances.push_back(rough * std::clamp(share / error, 1e-7, 0.1));
  }
  return tolerances;
}

/// Tables often come out better than was asked, and each function costs every step. So the last
/// ones go, and distant neighbours lose those that they hardly need, as long as the probe's error
/// stays at most `allowed`. `tolerance` is the one that the member's tables were made for.
void save_functions(Refinement& refinement, std::size_t member, double tolerance, double allowed) {
  constexpr int most_tries = 3;
  constexpr std::size_t most_bytes = 32 << 20;  // beyond which a copy would slow the loading
  const DescriptorTables& tables = refinement.plan().tables[member];
  if (tables.products.empty() || tables.report.bytes >= most_bytes) return;
  for (int tries = 0; tries < most_tries; ++tries) {
    std::optional<DescriptorTables> shorter = with_shorter_basis(tables, axis_slice);
    if (!shorter || refinement.try_tables(member, std::move(*shorter), allowed) > allowed) break;
  }
  tolerance /= 4;
  for (int tries = 0; tables.may_turn && tries < most_tries; ++tries) {
    const double error =
        refinement.try_tables(member, with_nested_basis(tables, tolerance), allowed);
    if (error <= allowed) break;
    tolerance *= allowed / error / 8;
  }
}

/// Returns whether the plan now has tables whose error on the probe is at most `allowed`.
bool refine(Refinement& refinement, double allowed) {
  const double aim = allowed / 2;
  std::vector<double> tolerances = first_tolerances(refinement, aim);
  constexpr int most_rounds = 8;
  double before = INFINITY;
  for (int round = 0; round < most_rounds && !tolerances.empty(); ++round) {
    bool noisy = false;
    for (std::size_t i = 0; i < tolerances.size(); ++i) {
      if (!refinement.tabulate_member(i, tolerances[i])) return false;
      noisy = noisy || refinement.plan().tables[i].from_float32;
    }
    const std::optional<ProbeResults> found = refinement.results();
    if (!found) return false;
    const double error = refinement.error_of(*found);
    refinement.report(*found, noisy ? rounding_margin : table_margin);
    // Stored tables of single precision differ from any smooth function by their own rounding,
    // which shows as an error that finer tables do not lower.
    constexpr double float32_rounding = 1e-3;
    for (std::size_t i = 0; error <= allowed && !noisy && i < tolerances.size(); ++i)
      save_functions(refinement, i, tolerances[i], allowed);
    if (error <= allowed || (noisy && error > before / 2 && error <= float32_rounding)) return true;
    before = error;
    for (double& tolerance : tolerances) tolerance *= std::max(aim / error, noisy ? 0.2 : 0.01);
  }
  return false;
}

/// With few types, a table for each pair can hold the gate too, and then a few functions stand for
/// the channels.
bool is_worth_folding_gates(const Model& model, const TypeSet& in_use) {
  return std::count(in_use.begin(), in_use.end(), true) <= max_types_for_folded_gates &&
         std::any_of(model.descriptors.begin(), model.descriptors.end(), can_fold_gate);
}

bool refine_either_way(Refinement& refinement, const TypeSet& in_use, double allowed) {
  if (is_worth_folding_gates(*refinement.plan().model, in_use)) {
    refinement.fold_gates(true);
    if (refine(refinement, allowed)) return true;
    refinement.fold_gates(false);
  }
  return refinement.obstacle().empty() && refine(refinement, allowed);
}

}  // namespace

std::variant<Plan, std::string> plan_with_tables(const std::shared_ptr<const Model>& model,
                                                 const Options& options, const TypeSet& in_use) {
  if (model->pair_table) {
    return plan_under_pair_table(model, options, [&](const auto& networks, const Options& finer) {
      return plan_with_tables(networks, finer, in_use);
    });
  }
  if (std::string obstacle = obstacle_to_tables(*model); !obstacle.empty()) return obstacle;
  TableScope scope{in_use, table_distance(*model, options)};
  for (const Descriptor& d : model->descriptors) {
    if (const std::size_t count = TableContents(d, scope).tables.size(); count > max_tables)
      return concat("the types in use would need ", count, " tables, and the limit is ",
                    max_tables);
  }
  const auto distance = within_stored_tables(*model, scope);
  if (!distance) return "the stored tables do not cover the inputs of distant neighbours";
  scope.distance = *distance;
  Refinement refinement(model, scope);
  // Rounding to float costs about this much, so finer tables would gain nothing.
  const bool mixed = options.precision == Precision::mixed;
  const double wanted = std::max(options.tolerance, mixed ? 1e-5 : 0);
  if (!refinement.obstacle().empty() ||
      !refine_either_way(refinement, in_use, wanted / table_margin)) {
    if (!refinement.obstacle().empty()) return refinement.obstacle();
    return concat("no tables of up to ", max_table_rows, " rows and ", max_table_bytes >> 20,
                  " MB reach the tolerance of ", options.tolerance);
  }

  Plan& plan = refinement.plan();
  if (mixed) {
    const Report of_tables = plan.report;
    plan.options.precision = Precision::mixed;
    const std::optional<ProbeResults> found = refinement.results();
    if (!found) return refinement.obstacle();
    refinement.report(*found, rounding_margin);
    plan.report.force_error += of_tables.force_error;
    plan.report.energy_error += of_tables.energy_error;
  }
  for (const DescriptorTables& tables : plan.tables) {
    plan.report.tables.push_back(tables.report);
    plan.report.tables.back().kind = model->descriptors[plan.report.tables.size() - 1].kind;
    if (mixed) plan.report.tables.back().bytes /= 2;
  }
  return std::move(plan);
}

}  // namespace dptab::potential::detail
