// The work that tables leave out: functions for distant neighbours, and symmetric products.

#include "potential/harness.hpp"
#include "potential/samples.hpp"
#include "potential/tables/plan.hpp"
#include "table/quintic.hpp"

namespace dptab::test {
namespace {

using potential::detail::DescriptorTables;
using potential::detail::OctaveTable;

/// The first layer is steep enough for the embedding to span more than a slice of functions.
Model model_with_many_functions() {
  Model model = random_model(with([](Recipe& r) { r.embedding = {12, 60}, r.axis = 12; }));
  for (auto& network : model.descriptors[0].embeddings) {
    for (double& weight : network.layers[0].weights) weight *= 3;
  }
  return model;
}

TEST(NestedBasis, starts_each_function_smoothly_where_neighbours_are_near_enough) {
  const Potential potential(model_with_many_functions());
  const DescriptorTables& tables = potential.plan()->tables.at(0);
  const OctaveTable& table = tables.tables.at(0);
  ASSERT_EQ(static_cast<Index>(table.row_functions.size()), table.rows);
  EXPECT_LT(table.row_functions.front(), potential::detail::axis_slice);
  EXPECT_GT(table.row_functions.back(), potential::detail::axis_slice);
  const auto quintic = [&](Index row, int k) {
    return detail::channel_of(&table.coefficients[(row * tables.width + k) * 6], 1, 0);
  };
  for (Index row = 0; row + 1 < table.rows && table.spans[row + 1].weights.value > 0; ++row) {
    const double length = table.spans[row].length;
    for (int k = 0; k < tables.width; ++k) {
      SCOPED_TRACE(testing::Message() << "row " << row << ", function " << k);
      const auto g = quintic(row, k);
      if (k >= table.row_functions[row]) {
        EXPECT_THAT(g.a, testing::Each(0));
      }
      EXPECT_NEAR(g.value(length), quintic(row + 1, k).a[0], 1e-12);
      EXPECT_NEAR(g.slope(length), quintic(row + 1, k).a[1], 1e-11);
    }
  }
}

TEST(SymmetricProducts, are_left_out_of_the_fitting_input) {
  const Potential potential(model_with_many_functions());
  const int functions = potential.report().tables.at(0).functions;
  // Of the axis' square of 3 x 3 blocks of 4 x 4, those above the diagonal go.
  EXPECT_EQ(potential.plan()->first_layers.at(0).inputs, functions * 12 - 3 * 16);
}

using Savings = OnEachSpace;
DPTAB_ON_EACH_SPACE(Savings);

TEST_P(Savings, keep_the_tolerance_for_near_and_distant_neighbours) {
  const Model model = model_with_many_functions();
  const Potential potential(model);
  // The last atom has only a distant neighbour, so most of its fitting input is idle.
  const io::Frame few = open_frame({0, 1, 1, 0}, {0, 0, 0, 0.7, 0, 0, 0.4, 1.6, 0.5, -3.6, 0, 0.3});
  for (const io::Frame& frame : {few, random_frame(backend.is_checker() ? 3 : 150)})
    expect_close(evaluate(potential, frame), reference(model, frame), 1e-6);
}

}  // namespace
}  // namespace dptab::test
