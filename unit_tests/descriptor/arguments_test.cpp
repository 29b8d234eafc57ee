// The API with Kokkos Views: what it accepts, and what it says about the rest.

#include <gmock/gmock.h>

#include <dptab/descriptor/se_a.hpp>
#include <dptab/descriptor/se_r.hpp>
#include <dptab/descriptor/se_t.hpp>
#include <dptab/reference/descriptors.hpp>

#include "descriptor/harness.hpp"
#include "support/errors.hpp"

namespace dptab::test {
namespace {

using Space = Kokkos::DefaultExecutionSpace;
using Matrix = Kokkos::View<double**, Kokkos::LayoutRight, Space>;
using Cube = Kokkos::View<double***, Kokkos::LayoutRight, Space>;

class Arguments : public testing::Test {
 protected:
  Space space;
  Case radial = random_case(Kind::se_a, {});
  Table<double> table{space, *radial.table};
  Matrix em_x{"em_x", 3, 5};
  Cube em{"em", 3, 5, 4};
  Cube per_channel{"per_channel", 3, 5, 8};
  Cube out{"out", 3, 4, 8};
};

TEST_F(Arguments, ViewsConvert) {
  Kokkos::deep_copy(em, 1.0);
  const Matrix::const_type constant = em_x;
  se_a_forward(space, table, {constant, em, Cube()}, out);
  const auto result = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), out);
  EXPECT_NEAR(result(2, 3, 7), 5 * test_function(0, 7), 1e-12);
}

TEST_F(Arguments, AWrongExtentIsNamedWithBothValues) {
  DPTAB_EXPECT_ERROR(se_a_forward(space, table, {em_x, em}, per_channel),
                     "dptab::se_a_forward: out must have extents (3, 4, 8), got (3, 5, 8)");
  DPTAB_EXPECT_ERROR(se_a_forward(space, table, {em_x, Cube("em", 3, 6, 4)}, out),
                     "em must have extents (3, 5, 4), got (3, 6, 4)");
  DPTAB_EXPECT_ERROR(se_a_forward(space, table, {em_x, per_channel}, out),
                     "em must have a last extent of 4, 9, 16 or 25, got 8");
  DPTAB_EXPECT_ERROR(se_r_grad(space, table, em_x, em, Matrix("dy_dem", 3, 5)),
                     "dy must have extents (3, 5, 8), got (3, 5, 4)");
}

TEST_F(Arguments, TheGradientOfTwoEmbedComesWithIt) {
  const Matrix d_x("d_x", 3, 5);
  const Cube d_em("d_em", 3, 5, 4);
  DPTAB_EXPECT_ERROR(se_a_grad(space, table, {em_x, em, per_channel}, out, {d_x, d_em}),
                     "dy_dtwo must have extents (3, 5, 8), got (0, 0, 0)");
  DPTAB_EXPECT_ERROR(se_a_grad(space, table, {em_x, em}, out, {d_x, d_em, per_channel}),
                     "dy_dtwo is given without two_embed");
}

TEST_F(Arguments, AStridedViewIsRefused) {
  const auto columns = Kokkos::subview(Matrix("wide", 3, 9), Kokkos::ALL, std::pair(0, 5));
  DPTAB_EXPECT_ERROR(se_r_forward(space, table, columns, per_channel),
                     "em must be contiguous and row-major, got strides (9, 1)");
}

TEST_F(Arguments, AnOutputMayNotOverlapAnInput) {
  DPTAB_EXPECT_ERROR(se_r_grad(space, table, em_x, per_channel, em_x), "dy_dem overlaps em");
}

TEST_F(Arguments, ATableOfTheOtherKindIsRefused) {
  DPTAB_EXPECT_ERROR(se_t_forward(space, table, em, Matrix("out", 3, 8)),
                     "table must have angular zones, got radial");
}

TEST_F(Arguments, RawPointersAreChecked) {
  DPTAB_EXPECT_ERROR(reference::se_r_forward(*radial.table, {nullptr, {3, 5}}, {}),
                     "em has extents (3, 5) but no data");
  DPTAB_EXPECT_ERROR(reference::se_r_forward(*radial.table, {nullptr, {-3, 5}}, {}),
                     "em has a negative extent");
}

TEST_F(Arguments, BadLaunchParametersAreNamed) {
  for (const Runner& runner : all_runners()) {
    if (runner.wave_size == 0) continue;
    const auto run = [&](const LaunchParams& params) { runner.run(radial, Pass::grad, {params}); };
    DPTAB_EXPECT_ERROR(runner.run(radial, Pass::forward, {{Shape::contracted}}),
                       "automatic, waves, channels; got contracted");
    DPTAB_EXPECT_ERROR(runner.run(radial, Pass::grad, {{Shape::contracted}, true}),
                       "automatic, waves, tiled; got contracted");
    DPTAB_EXPECT_ERROR(run({Shape::tiled, 48}), "team_size must be a multiple of");
    DPTAB_EXPECT_ERROR(run({Shape::tiled, 1024}), "up to 256, got 1024");
    DPTAB_EXPECT_ERROR(run({Shape::tiled, 2048}), "up to 256, got 2048");
    DPTAB_EXPECT_ERROR(run({Shape::waves, 0, 3}), "lanes_per_item must be a power of two");
    DPTAB_EXPECT_ERROR(run({Shape::waves, 0, 0, -1}), "items_per_thread must not be negative");
  }
}

}  // namespace
}  // namespace dptab::test
