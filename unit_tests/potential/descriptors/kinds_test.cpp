// Tables and matrix products against the plain form, and all three against finite differences, for
// many shapes of model.

#include <cmath>

#include "potential/harness.hpp"
#include "potential/model/traits.hpp"
#include "potential/samples.hpp"

namespace dptab::test {
namespace {

using potential::Activation;
using potential::DescriptorKind;
using potential::Precision;

class Kinds : public OnEachSpace {};
DPTAB_ON_EACH_SPACE(Kinds);

TEST_P(Kinds, tables_in_both_precisions_match_the_networks) {
  for (const auto& [name, recipe] : recipes()) {
    SCOPED_TRACE(name);
    const Model model = random_model(recipe);
    if (!potential::detail::traits_of(model.descriptors[0]).can_tabulate) continue;
    const io::Frame frame =
        frame_for(model, backend.is_checker() ? (name.rfind("a_basis", 0) == 0 ? 8 : 3) : 27);
    const Results expected = reference(model, frame);
    for (const Precision precision : {Precision::f64, Precision::mixed}) {
      potential::Options options;
      options.precision = precision;
      const Potential potential(model, options);
      ASSERT_EQ(potential.report().tables.size(), 1U);
      const Results found = evaluate(potential, frame);
      EXPECT_EQ(found.status.close_atoms, 0);
      expect_close(found, expected, precision == Precision::f64 ? 1e-6 : 1e-4);
    }
  }
}

TEST_P(Kinds, matrix_products_match_the_plain_form) {
  for (const auto& [name, recipe] : recipes()) {
    if (backend.is_checker() && name.rfind("se_", 0) != 0) continue;
    SCOPED_TRACE(name);
    Recipe sized = recipe;
    if (backend.is_checker()) sized.sel = {4, 5};
    const Model model = random_model(sized);
    const io::Frame frame = frame_for(model, backend.is_checker() ? 3 : 27);
    potential::Options options;
    options.exact = true;
    options.chunk_atoms = 10;
    expect_close(evaluate(Potential(model, options), frame), reference(model, frame), 1e-11);
  }
}

TEST_P(Kinds, networks_by_centre_work_with_one_fitting_net_for_all) {
  Model model = random_model(with([](Recipe& r) { r.type_one_side = false; }));
  model.fitting.nets.resize(1);
  const io::Frame frame = random_frame(4);
  expect_in_every_form(model, frame, reference(model, frame));
}

/// The members differ in cutoff and in `sel`. One has an exclusion, and one padding with a
/// direction.
TEST_P(Kinds, each_member_of_a_hybrid_sees_its_own_neighbours) {
  Model model = random_model(with([](Recipe& r) { r.rcut = 5, r.sel = {9, 12}, r.axis = 1; }));
  for (const auto kind : {DescriptorKind::se_e3, DescriptorKind::se_r}) {
    potential::Descriptor d = random_model(with([&](Recipe& r) {
                                r.kind = kind, r.rcut = 3, r.sel = {2, 12};
                              })).descriptors[0];
    if (kind == DescriptorKind::se_r) d.exclude_types = {{1, 1}};
    for (std::size_t i = 1; kind == DescriptorKind::se_e3 && i < d.davg.size(); i += 4)
      d.davg[i] = 0.02;
    model.descriptors.insert(model.descriptors.begin(), d);
  }
  // The default recipe has as many inputs as the three members have columns.
  model.fitting = random_model().fitting;
  const io::Frame frame = random_frame(backend.is_checker() ? 3 : 27);
  const Results expected = reference(model, frame);
  expect_in_every_form(model, frame, expected);
  potential::Options options;
  options.precision = Precision::mixed;
  expect_close(evaluate(Potential(model, options), frame), expected, 1e-4);
}

TEST(Pairs, se_e3_sums_the_pairs_of_a_centre_over_several_batches) {
  const Model model = random_model(with([](Recipe& r) {
    r.kind = DescriptorKind::se_e3, r.rcut = 6, r.sel = {39, 40}, r.embedding = {300};
  }));
  const io::Frame frame = random_frame(3);
  expect_close(on_cpu(exactly(model), frame), reference(model, frame), 1e-11);
}

TEST_P(Kinds, atoms_closer_than_the_tables_reach_are_evaluated_exactly) {
  for (const char* name : {"a_basis_for_each_network", "se_r", "se_e3", "se_atten_v2", "se_atten",
                           "se_e3_tebd_strip"}) {
    const Model model = random_model(recipes().at(name));
    const auto exact = backend_named(backend_names()[0]).make(plainly(model));
    const auto tables = backend.make(Potential(model));
    for (const double r : {0.001, 0.05, 0.3, 0.599, 0.601}) {
      if (backend.is_checker() && r != 0.3) continue;
      SCOPED_TRACE(testing::Message() << name << " at " << r);
      const io::Frame frame = open_frame({1, 0, 1}, {2, 1, 0, 0, 0, 0, 0.6 * r, 0, 0.8 * r});
      const Results found = test::evaluate(*tables, frame);
      EXPECT_EQ(found.status.close_atoms, r < 0.6 ? 2 : 0);
      expect_close(found, test::evaluate(*exact, frame), 1e-6);
    }
  }
}

TEST_P(Kinds, an_excluded_pair_without_a_network_adds_nothing) {
  Model zeros = random_model(with([](Recipe& r) { r.type_one_side = false; }));
  zeros.descriptors[0].exclude_types = {{0, 1}};
  Model without = zeros;
  for (const int mixed_pair : {1, 2}) {
    zeros.descriptors[0].embeddings[mixed_pair].layers = {
        {1, 8, Activation::none, false, std::vector<double>(8), {}, {}}};
    without.descriptors[0].embeddings[mixed_pair] = {};
  }
  const io::Frame frame = random_frame(3);
  const Results expected = evaluate(exactly(zeros), frame);
  expect_in_every_form(without, frame, expected);
}

/// With linear networks of one channel, se_r's energy is a fifth of the mean of R over the slots.
TEST_P(Kinds, statistics_that_differ_between_slots_are_served_without_tables) {
  Model model = random_model(
      with([](Recipe& r) { r.kind = DescriptorKind::se_r, r.sel = {3}, r.embedding = {1}; }));
  const potential::Layer identity{1, 1, Activation::none, false, {1}, {}, {}};
  model.out_bias = model.fitting.bias_atom_e = {0};
  model.fitting.nets[0].layers = model.descriptors[0].embeddings[0].layers = {identity};
  model.descriptors[0].rcut_smth = 3.5;
  model.descriptors[0].davg = {0.1, 0.2, 0.4};
  model.descriptors[0].dstd = {1, 2, 8};
  const auto energy = [](double nearest, double second) {
    return ((1 / nearest - 0.1) / 1 + (1 / second - 0.2) / 2 + (0 - 0.4) / 8) / 15;
  };
  const Potential potential(model);
  EXPECT_THAT(potential.report().why_exact, testing::HasSubstr("davg"));
  for (const Potential& form : {potential, plainly(model)}) {
    const Results found = evaluate(form, open_frame({0, 0, 0}, {0, 0, 0, 2, 0, 0, 3, 0, 0}));
    EXPECT_LE(worst(found.atom_energy, {energy(2, 3), energy(1, 2), energy(1, 3)}), 1e-14);
  }
  expect_finite_differences(potential, open_frame({0, 0, 0}, {0, 0, 0, 2, 0.3, 0, 3, 0, 0.2}));
}

TEST(Derivatives, forces_and_virial_of_each_shape_match_finite_differences) {
  for (const auto& [name, recipe] : recipes()) {
    SCOPED_TRACE(name);
    const Model model = random_model(recipe);
    for (const Potential& form : {plainly(model), exactly(model), Potential(model)})
      expect_finite_differences(form, frame_for(model, 4));
  }
}

}  // namespace
}  // namespace dptab::test
