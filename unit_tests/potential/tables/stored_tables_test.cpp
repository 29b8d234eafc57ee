// Compressed models, whose embedding networks are stored tables.

#include <dptab/table/fit.hpp>

#include "potential/dense/jet.hpp"
#include "potential/harness.hpp"
#include "potential/samples.hpp"

namespace dptab::test {
namespace {

using potential::DescriptorKind;

/// As DeePMD-kit compresses a model, with tables that end at `max`.
Model compressed(Model model, double max, bool in_float32 = false) {
  potential::Descriptor& d = model.descriptors[0];
  const bool angular = d.kind == DescriptorKind::se_e3;
  const TableInfo info{angular ? -max / 2 : -1, max / 2, max, 1.0 / 32, 1.0 / 8};
  for (potential::Network& network : d.embeddings) {
    const int width = network.layers.back().outputs;
    const auto sample = [&](double x, double* value, double* slope, double* curvature) {
      const auto y = potential::detail::apply_network(network, {{x}, {1}, {0}});
      std::copy_n(y.value.begin(), width, value);
      std::copy_n(y.slope.begin(), width, slope);
      std::copy_n(y.curvature.begin(), width, curvature);
      for (double* part : {value, slope, curvature}) {
        for (int m = 0; in_float32 && m < width; ++m) part[m] = static_cast<float>(part[m]);
      }
    };
    const TableData table =
        fit_table(angular ? Zones::angular : Zones::radial, info, width, sample).data;
    network = {{},
               {{info.lower, info.upper, info.max, info.fine_step, info.coarse_step, width,
                 table.coefficients()}}};
  }
  return model;
}

class StoredTables : public OnEachSpace {};
DPTAB_ON_EACH_SPACE(StoredTables);

TEST_P(StoredTables, give_the_results_of_their_networks_and_are_fitted_anew) {
  for (const char* name : {"se_e2_a", "se_r", "se_e3", "se_atten_v2"}) {
    if (backend.is_checker() && name != std::string("se_e2_a")) continue;
    SCOPED_TRACE(name);
    const Model original = random_model(recipes().at(name));
    const Model model = compressed(original, name == std::string("se_e3") ? 96 : 16);
    const io::Frame frame = random_frame(backend.is_checker() ? 3 : 8);
    const Results expected = reference(model, frame);
    expect_close(expected, reference(original, frame), 1e-7);
    expect_in_every_form(model, frame, expected);
    const Results found = evaluate(Potential(model), frame);
    EXPECT_EQ(found.status.close_atoms, 0);
    EXPECT_EQ(found.status.beyond_stored_tables, 0);
  }
}

TEST_P(StoredTables, give_the_descriptors_of_their_networks) {
  const Model original = random_model();
  const io::Frame frame = random_frame(2);
  const std::vector<std::int64_t> first_atom{0, 1, 2};
  const potential::Batch batch{first_atom, frame.types, frame.positions, {&frame.cell, 1}};
  const std::vector<double> expected = backend.make(exactly(original))->describe(batch).values;
  const auto evaluator = backend.make(exactly(compressed(original, 16)));
  EXPECT_THAT(expected, testing::Each(testing::Ne(0.0)));
  EXPECT_LE(worst(evaluator->describe(batch).values, expected), 1e-8);
}

TEST(Float32Tables, are_fitted_anew_with_as_few_functions_as_their_networks) {
  const Model original = random_model(with([](Recipe& r) { r.embedding = {4, 100}; }));
  const Model model = compressed(original, 16, true);
  const Potential tabulated(model);
  ASSERT_EQ(tabulated.report().why_exact, "");
  EXPECT_LE(tabulated.report().tables[0].functions,
            Potential(original).report().tables[0].functions);
  const io::Frame frame = random_frame(27);
  expect_close(on_cpu(tabulated, frame), reference(model, frame), 2e-5);
}

/// With a fitting net that passes its one input on, a dimer's energy follows the table.
TEST_P(StoredTables, go_on_as_straight_lines_and_count_the_atoms_that_need_it) {
  Model original = random_model(
      with([](Recipe& r) { r.kind = DescriptorKind::se_r, r.sel = {1}, r.embedding = {1}; }));
  original.out_bias = original.fitting.bias_atom_e = original.descriptors[0].davg = {0};
  original.descriptors[0].dstd = {1};
  original.descriptors[0].rcut_smth = 3.5;
  original.descriptors[0].embeddings[0].layers = {
      {1, 1, potential::Activation::tanh, false, {1}, {}, {}}};
  original.fitting.nets[0].layers = {{1, 1, potential::Activation::none, false, {5}, {}, {}}};
  const Model model = compressed(original, 1);
  const Potential tabulated(model);
  EXPECT_NEAR(tabulated.report().table_distance, 1.005, 0.006);
  for (const Potential& form : {tabulated, exactly(model)}) {
    for (const double r : {0.4, 0.9, 1.5}) {
      const double end = std::tanh(1);
      const double g = r > 1 ? std::tanh(1 / r) : end + (1 - end * end) * (1 / r - 1);
      const Results found = evaluate(form, open_frame({0, 0, 0}, {0, 0, 0, r, 0, 0, 9, 0, 0}));
      EXPECT_LE(worst(found.atom_energy, {g, g, 0}), 1e-7);
      EXPECT_EQ(found.status.beyond_stored_tables, r > 1 ? 0 : 2);
    }
  }
}

}  // namespace
}  // namespace dptab::test
