// Every launch must start on every card from Volta on. The checker shows the launches.

#include "cards.hpp"

#include <gtest/gtest.h>

#include <dptab/checker/space.hpp>
#include <dptab/potential/evaluator.hpp>
#include <utility>

#include "checker/observer.hpp"
#include "checker/recorder.hpp"
#include "potential/samples.hpp"
#include "sweep/bench.hpp"
#include "tuning/operations.hpp"

namespace dptab::test {
namespace {

using checker::detail::Kernel;
using checker::detail::Launch;
using detail::concat;
using potential::DescriptorKind;
using potential::Precision;
using Space = checker::Space<32>;

/// The first card that would refuse the launch, or nothing.
std::string refusing_card(const Kernel& kernel, int team_size, int scratch_bytes) {
  const auto bounds = detail::cuda_policy_bounds(kernel.max_team_size, kernel.min_teams_per_unit);
  for (const Card& card : cards) {
    if (!kokkos_launches(card, bounds, team_size, scratch_bytes)) return card.name;
  }
  return "";
}

/// While it lives, launches are held against the cards and not run, so that any size is quick.
class DryRun final : public checker::detail::Observer {
 public:
  DryRun() : before_(std::exchange(checker::detail::observer, this)) {}
  ~DryRun() override { checker::detail::observer = before_; }
  DryRun(const DryRun&) = delete;
  DryRun& operator=(const DryRun&) = delete;

  bool runs(const Launch& launch) override {
    EXPECT_EQ(refusing_card(*launch.kernel, launch.team_size, launch.scratch_bytes), "")
        << launch.label << ", " << launch.team_size << " threads, " << launch.scratch_bytes
        << " bytes";
    ++launches;
    const detail::PolicyBounds hint{launch.kernel->max_team_size,
                                    launch.kernel->min_teams_per_unit};
    beyond_the_hint += kokkos_launches(t4, hint, launch.team_size, launch.scratch_bytes) ? 0 : 1;
    return false;
  }
  void passed(const Launch& /*launch*/) override {}
  bool keeps(checker::detail::SourceLine /*statement*/) override { return true; }

  int launches = 0;
  /// Those that a T4 would refuse if Kokkos got the kernel's register hint as its bounds.
  int beyond_the_hint = 0;

 private:
  Observer* before_;
};

TEST(Cards, TheRuleCountsTheScratchOfAllTeamsThatTheBoundsName) {
  EXPECT_TRUE(kokkos_launches(t4, {256, 3}, 128, 20752));
  EXPECT_FALSE(kokkos_launches(t4, {256, 3}, 128, 21328));
  EXPECT_TRUE(kokkos_launches(v100, {256, 3}, 128, 21328));
  EXPECT_FALSE(kokkos_launches(v100, {256, 3}, 128, 32848));
  EXPECT_TRUE(kokkos_launches(h100, {256, 3}, 128, max_scratch_bytes));
  EXPECT_FALSE(kokkos_launches(h100, {1024, 1}, 1024, 41 * 1024));
}

// `launch` refuses larger teams and more scratch, so this covers every launch that it lets through.
TEST(Cards, TakeEveryKernelAtItsLargestTeamWithAllTheScratch) {
  const std::vector<const Kernel*>& kernels = checker::detail::enrolled_kernels();
  EXPECT_GT(kernels.size(), 100U);
  for (const Kernel* kernel : kernels) {
    SCOPED_TRACE(checker::detail::kernel_name(*kernel));
    EXPECT_EQ(refusing_card(*kernel, kernel->max_team_size, max_scratch_bytes), "");
    // Otherwise the bounds would leave a thread more registers than the kernel asks for.
    const auto bounds =
        detail::cuda_policy_bounds(kernel->max_team_size, kernel->min_teams_per_unit);
    EXPECT_EQ(bounds.threads * bounds.teams, kernel->max_team_size * kernel->min_teams_per_unit);
  }
}

class KernelOnCards : public testing::TestWithParam<std::string> {};

TEST_P(KernelOnCards, LaunchesByDefaultAtAnyWidthAndSize) {
  const detail::Operation operation = *detail::named<detail::Operation>(GetParam());
  // On one compute unit, these few sizes go from an idle device to a full one.
  checker::Options one_unit;
  one_unit.compute_units = 1;
  const auto bench = sweep::bench_on(Space(one_unit));
  const sweep::Selection selection{true, {operation}, {}, {1, 25, 128, 260}, {3, 130}, {1, 9, 40}};
  DryRun dry;
  for (const sweep::Line& line : sweep::kernel_lines(selection)) {
    if (line.kind.variant == detail::Variant::reduced && line.width != 128) continue;
    const auto workload = bench->workload(line);
    for (const Index items : line.items) {
      SCOPED_TRACE(concat(describe(line.kind), ", width ", line.width, ", ", items, " items"));
      workload->resize(items);
      EXPECT_NO_THROW(workload->run());
    }
  }
  EXPECT_GT(dry.launches, 0);
}

std::vector<std::string> kernel_operations() {
  std::vector<std::string> names;
  for (const detail::OperationInfo& info : detail::operations) {
    if (info.takes_rules && info.family != detail::Family::model) names.emplace_back(info.name);
  }
  return names;
}

INSTANTIATE_TEST_SUITE_P(, KernelOnCards, testing::ValuesIn(kernel_operations()),
                         [](const auto& test) { return test.param; });

/// A small model whose `slots` are spread over its `types`.
Recipe recipe(DescriptorKind kind, int types, int slots, int channels, int axis) {
  Recipe r;
  r.kind = kind;
  r.sel.assign(types, slots / types);
  r.sel[0] += slots % types;
  r.embedding = {channels};
  r.axis = axis;
  r.fitting = {2};
  return r;
}

/// Holds the launches of one step against the cards, for an atom alone and for enough atoms to fill
/// the device. Returns `DryRun::beyond_the_hint`.
int step(const Recipe& r, const potential::Options& options) {
  SCOPED_TRACE(concat(name_of(r.kind), ", ", r.sel.size(), " types, sel[0] ", r.sel[0], ", ",
                      r.embedding.back(), " channels, axis ", r.axis));
  const potential::Potential model(random_model(r), options);
  EXPECT_EQ(model.report().tables.empty(), options.exact) << model.report().why_exact;
  const Space space;
  potential::Evaluator<Space> evaluator(space, model);
  int beyond_the_hint = 0;
  for (const Index atoms : {1, 8}) {
    std::vector<std::int32_t> types(atoms);
    std::vector<std::int32_t> list(atoms, -1);
    std::vector<double> positions(3 * atoms);
    std::vector<double> forces(3 * atoms);
    std::vector<double> atom_virial(9 * atoms);
    double energy = 0;
    evaluator.prepare(space, {types.data(), {atoms}}, {{list.data(), {atoms, 1}}});
    potential::Outputs<Kokkos::HostSpace> outputs{{&energy, {}}, {forces.data(), {atoms, 3}}};
    outputs.atom_virial = {atom_virial.data(), {atoms, 9}};
    const DryRun dry;
    EXPECT_NO_THROW(evaluator.compute(space, {{positions.data(), {atoms, 3}}}, outputs));
    EXPECT_GT(dry.launches, 0);
    beyond_the_hint += dry.beyond_the_hint;
  }
  return beyond_the_hint;
}

int step_exactly(const Recipe& r) {
  potential::Options options;
  options.exact = true;
  return step(r, options);
}

void step_with_tables(Recipe r, Precision precision) {
  // A hard cutoff keeps the gate out of the tables, and so keeps all their channels.
  if (r.kind == DescriptorKind::se_atten_v2) r.rcut_smth = r.rcut;
  potential::Options options;
  options.precision = precision;
  options.tolerance = 1e-2;
  options.table_distance = 2;
  step(r, options);
}

TEST(ModelOnCards, SelectsNeighboursAtAnySel) {
  int beyond_the_hint = 0;
  // The selection's scratch grows in steps of 8 slots, and peaks one slot before each.
  for (int slots = 7; slots < potential::max_neighbours + 8; slots += 8) {
    beyond_the_hint += step_exactly(recipe(DescriptorKind::se_r, 1, slots, 1, 1));
  }
  EXPECT_GT(beyond_the_hint, 0) << "these models no longer come near a T4's limit";
}

TEST(ModelOnCards, LaunchesWithoutTablesAtEachLimit) {
  for (const DescriptorKind kind : {DescriptorKind::se_e2_a, DescriptorKind::se_r,
                                    DescriptorKind::se_e3, DescriptorKind::se_atten_v2}) {
    step_exactly(recipe(kind, 1, 1, 1, 1));
    step_exactly(recipe(kind, 1, potential::max_neighbours, 1, 1));
    step_exactly(recipe(kind, 1, 4, potential::max_embedding_width, 4));
  }
  for (const int slots : {463, 1007, potential::max_slots}) {
    step_exactly(recipe(DescriptorKind::se_r, potential::max_types, slots, 1, 1));
  }
}

// Tables take a while to build, so these are the sizes at which scratch peaks: the largest that
// tables serve, and the last before a team has to halve its waves.
TEST(ModelOnCards, LaunchesWithTablesAtAnyWidth) {
  step_with_tables(recipe(DescriptorKind::se_atten_v2, 1, 4, 112, 95), Precision::f64);
  for (const Precision precision : {Precision::f64, Precision::mixed}) {
    step_with_tables(recipe(DescriptorKind::se_atten_v2, 1, 4, 256, 256), precision);
  }
  for (const DescriptorKind kind :
       {DescriptorKind::se_e2_a, DescriptorKind::se_r, DescriptorKind::se_e3}) {
    step_with_tables(recipe(kind, 1, 4, 256, 16), Precision::f64);
  }
}

TEST(ModelOnCards, LaunchesWithTablesAtAnySel) {
  for (const int slots : {275, 551, 767}) {
    step_with_tables(recipe(DescriptorKind::se_r, 1, slots, 1, 1), Precision::f64);
  }
  step_with_tables(recipe(DescriptorKind::se_r, 1, 496, 1, 1), Precision::mixed);
  step_with_tables(recipe(DescriptorKind::se_e3, 1, 275, 1, 1), Precision::f64);
}

}  // namespace
}  // namespace dptab::test
