// Faults that implementations of these kernels have had, each with its smallest trigger.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <dptab/table/table_data.hpp>
#include <limits>

#include "descriptor/harness.hpp"

namespace dptab::test {
namespace {

/// One atom with the given inputs.
Case atom_at(Kind kind, const std::vector<double>& x, bool is_sorted = false) {
  Sizes sizes{1, static_cast<Index>(x.size()), 4, 1};
  Case c = random_case(kind, sizes);
  c.sizes.is_sorted = is_sorted;
  c.arrays[c.x_name()] = x;
  return c;
}

void make_padding(Case& c, std::size_t slot) { std::fill_n(&c.arrays["em"][4 * slot + 1], 3, 0.0); }

TEST(KnownFault, TheFirstRowIsFetched) {
  for (const Kind kind : all_kinds) {
    const double first = is_angular(kind) ? -2.96875 : -0.96875;
    expect_reference_everywhere(atom_at(kind, {first, first, 0.5}));
  }
}

TEST(KnownFault, ConsecutiveInputsInOneRowKeepItsCoefficients) {
  for (const Kind kind : all_kinds) {
    expect_reference_everywhere(atom_at(kind, {1.28125, 1.3125, 1.34375, 2.0, 1.3125}));
  }
}

TEST(KnownFault, AngularRowsAreNeverFolded) {
  const std::vector<double> x{0.3F, 0.1F, 0.7F, 0.3F};
  const Case c = atom_at(Kind::se_t, x);
  std::vector<double> every_pair(4);
  for (Index m = 0; m < 4; ++m) {
    for (const double value : x) every_pair[m] += value * test_function(value, m);
  }
  expect_close(run_reference(c, Pass::forward), {{"out", every_pair}}, 1e-10);
  expect_reference_everywhere(c);
}

TEST(KnownFault, NeighboursAtTheLastDistanceAreNotPadding) {
  Case fcc = atom_at(Kind::se_a, std::vector(12, 0.5));
  for (std::size_t slot = 0; slot < 12; ++slot) {
    double* em = &fcc.arrays["em"][4 * slot];
    em[1 + slot / 4] = 0;
    em[1 + (slot / 4 + 1) % 3] = slot % 2 == 0 ? 0.25 : -0.25;
    em[1 + (slot / 4 + 2) % 3] = slot % 4 < 2 ? 0.25 : -0.25;
  }
  Case sorted = fcc;
  sorted.sizes.is_sorted = true;
  for (const Pass pass : all_passes) expect_everywhere(sorted, pass, run_reference(fcc, pass));
}

TEST(KnownFault, AnAtomHasOneFold) {
  std::vector<double> x{2, 1.5, 0.75, 0.25};
  x.resize(12, -0.5);
  Case unfolded = atom_at(Kind::se_a, x);
  for (std::size_t slot = 4; slot < 12; ++slot) {
    unfolded.arrays["em"][4 * slot] = -0.5;
    make_padding(unfolded, slot);
  }
  Arrays expected = run_reference(unfolded, Pass::grad);
  for (auto& [name, gradient] : expected) {
    const std::size_t per_slot = gradient.size() / 12;
    for (std::size_t i = 4 * per_slot; i < gradient.size(); ++i) {
      gradient[i] *= i < 5 * per_slot ? 8 : 0;
    }
  }
  Case folded = unfolded;
  folded.sizes.is_sorted = true;
  expect_everywhere(folded, Pass::grad, expected);
  expect_everywhere(folded, Pass::forward, run_reference(unfolded, Pass::forward));
}

TEST(KnownFault, TheFoldedTailDoesNotCount) {
  Case c = atom_at(Kind::se_a, {1, -0.5, 0, 0, -0.5}, true);
  make_padding(c, 1);
  const Case clean = c;
  c.arrays["em_x"][2] = std::nan("");
  std::fill(c.arrays["em"].begin() + 8, c.arrays["em"].end(), std::nan(""));
  for (const Pass pass : all_passes) expect_everywhere(c, pass, run_reference(clean, pass));
}

TEST(KnownFault, TheTableContinuesInAStraightLine) {
  for (const Kind kind : {Kind::se_r, Kind::se_t_tebd}) {
    const double min = is_angular(kind) ? -3 : -1;
    const std::vector<double> x{min - 2, min, 3, 3.5, 50};
    const Case c = atom_at(kind, x);
    std::vector<double> line;
    for (const double value : x) {
      const double end = value < 0 ? min : 3;
      for (Index m = 0; m < 4; ++m) {
        double slope = 0;
        const double at_end = test_function(end, m, &slope);
        line.push_back(at_end + slope * (value - end));
      }
    }
    expect_everywhere(c, Pass::forward, {{"out", line}});
    expect_reference_everywhere(c);
  }
}

TEST(KnownFault, NoNeighboursGiveZeros) {
  for (const Kind kind : {Kind::se_a, Kind::se_t}) {
    Sizes sizes{2, 0, 8};
    sizes.is_sorted = kind == Kind::se_a;
    const Case c = random_case(kind, sizes);
    const std::vector<double> zeros(c.size("out"));
    expect_everywhere(c, Pass::forward, {{"out", zeros}});
    expect_everywhere(c, Pass::grad_grad, {{"dz_dy", zeros}});
  }
}

TEST(KnownFault, WorkIsOrderedOnTheCallersInstance) {
  for (const Kind kind : all_kinds) {
    expect_reference_everywhere(random_case(kind, {}), {{}, false, true});
  }
}

TEST(KnownFault, KnotsBelongToTheRowOnTheirRight) {
  // Each row is the constant of its own number, and the steps are not exact in binary.
  const TableInfo info{-1, 1, 3, 0.1, 0.4};
  std::vector<double> coefficients(std::size_t{25} * 6);
  for (std::size_t row = 0; row < 25; ++row) coefficients[6 * row] = static_cast<double>(row);
  std::vector<double> x;
  for (int k = 0; k <= 40; ++k) {
    const double knot = k * 0.1 - 1;
    x.insert(x.end(), {std::nextafter(knot, -9.0), knot, std::nextafter(knot, 9.0)});
  }
  Case c = random_case(Kind::se_r, {1, static_cast<Index>(x.size()), 1});
  c.table = std::make_shared<TableData>(Zones::radial, info, 1, coefficients);
  c.arrays["em"] = x;
  const Arrays expected = run_reference(c, Pass::forward);
  EXPECT_EQ(expected.at("out")[3 * 20 + 1], 20);
  for (const Runner& runner : all_runners()) {
    if (runner.single_precision) continue;
    EXPECT_EQ(runner.run(c, Pass::forward, {}), expected) << runner.name;
  }
}

TEST(KnownFault, NonFiniteInputsSpoilOnlyTheirOwnResults) {
  const double infinity = std::numeric_limits<double>::infinity();
  for (const Kind kind : all_kinds) {
    for (const double bad : {std::nan(""), infinity, -infinity}) {
      Case c = random_case(kind, {3, is_angular(kind) ? 70 : 5, 4});
      c.arrays[c.x_name()][c.size(c.x_name()) / 2] = bad;
      const std::vector<double> out = run_reference(c, Pass::forward).at("out");
      ASSERT_TRUE(std::isnan(out[out.size() / 2]));
      ASSERT_FALSE(std::isnan(out.front()));
      expect_reference_everywhere(c);
    }
  }
}

TEST(KnownFault, HugeInputsStayOnTheLine) {
  for (const Kind kind : {Kind::se_a, Kind::se_r, Kind::se_t_tebd}) {
    const Case c = atom_at(kind, {1e300, -1e300, 3e9, -3e9});
    for (const Runner& runner : all_runners()) {
      if (runner.single_precision) continue;
      for (const Pass pass : all_passes) {
        expect_close(runner.run(c, pass, {}), run_reference(c, pass), runner.tolerance());
      }
    }
  }
}

}  // namespace
}  // namespace dptab::test
