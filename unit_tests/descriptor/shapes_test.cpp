// Every extent, option and launch parameter against the reference, and the calculus between passes.

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>

#include "descriptor/harness.hpp"

namespace dptab::test {
namespace {

class Descriptor : public testing::TestWithParam<Kind> {};
INSTANTIATE_TEST_SUITE_P(, Descriptor, testing::ValuesIn(all_kinds),
                         [](const auto& test) { return name_of(test.param); });

TEST_P(Descriptor, AnyWidthMatchesTheReference) {
  for (const int width : {1, 2, 3, 4, 20, 100, 127, 128, 129, 260, 1025, 1028}) {
    SCOPED_TRACE(width);
    expect_reference_everywhere(random_case(GetParam(), {2, 3, width}));
  }
}

TEST_P(Descriptor, ArraysNeedNoAlignment) {
  Sizes sizes{3, 5, 8};
  sizes.two_embed = GetParam() == Kind::se_a;
  expect_reference_everywhere(random_case(GetParam(), sizes), {{}, true});
}

TEST_P(Descriptor, NoAtomsIsValid) { expect_reference_everywhere(random_case(GetParam(), {0})); }

TEST_P(Descriptor, AtomsSpanSeveralTeams) {
  Sizes sizes{37, 3, 4};
  sizes.is_sorted = GetParam() == Kind::se_a;
  expect_reference_everywhere(random_case(GetParam(), sizes));
}

TEST_P(Descriptor, NeighboursSpanSeveralTiles) {
  Sizes sizes{2, 300, 4};
  expect_reference_everywhere(random_case(GetParam(), sizes));
  if (GetParam() != Kind::se_a) return;
  sizes.is_sorted = true;
  expect_reference_everywhere(random_case(GetParam(), sizes));
}

TEST(SeA, NeighboursThatShareRowsMatchTheReference) {
  for (const int width : {8, 100, 200}) {
    Case c = random_case(Kind::se_a, {3, 70, width});
    // Runs of one to many neighbours, across the ends of tiles.
    for (std::size_t slot = 0; slot < c.size("em_x"); ++slot) {
      c.arrays["em_x"][slot] = 4.0F / static_cast<float>(1 + slot % 70);
    }
    expect_reference_everywhere(c);
  }
}

TEST(SeA, PaddingMayStartAnywhereInWideRows) {
  for (const int width : {100, 200, 260}) {
    Case c = random_case(Kind::se_a, {8, 72, width});
    c.sizes.is_sorted = true;
    int atom = 0;
    for (const int real : {0, 31, 32, 34, 35, 36, 70, 72}) {
      for (int slot = atom * 72 + real; slot < (atom + 1) * 72; ++slot) {
        c.arrays["em_x"][slot] = -0.375;
        for (int k = 0; k < 4; ++k) c.arrays["em"][slot * 4 + k] = k == 0 ? -0.375 : 0;
      }
      ++atom;
    }
    const Arrays expected = run_reference(c, Pass::forward);
    for (const Runner& runner : all_runners()) {
      SCOPED_TRACE(runner.name);
      const LaunchParams by_atoms{Shape::waves, 2 * runner.wave_size, runner.wave_size, 2};
      expect_close(runner.run(c, Pass::forward, {by_atoms}), expected, runner.tolerance());
    }
  }
}

TEST(SeA, TheLargestTeamsTakeSeveralAtomsAWave) {
  const Case c = random_case(Kind::se_a, {35, 1, 100});
  const Arrays expected = run_reference(c, Pass::forward);
  for (const Runner& runner : all_runners()) {
    SCOPED_TRACE(runner.name);
    const LaunchParams largest{Shape::waves, 512, runner.wave_size, 2};
    expect_close(runner.run(c, Pass::forward, {largest}), expected, runner.tolerance());
  }
}

TEST(SeA, EveryBasisWithEveryOptionMatchesTheReference) {
  for (const int basis : {4, 9, 16, 25}) {
    for (const int options : {0, 1, 2, 3}) {
      SCOPED_TRACE(testing::Message() << "basis " << basis << ", options " << options);
      const Sizes sizes{2, 6, 12, 0, basis, (options & 1) != 0, (options & 2) != 0};
      expect_reference_everywhere(random_case(Kind::se_a, sizes));
    }
  }
}

TEST_P(Descriptor, RandomShapesAndLaunchesMatchTheReference) {
  const Kind kind = GetParam();
  std::mt19937 random(2024);  // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable on purpose
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  for (int trial = 0; trial < 24; ++trial) {
    Sizes sizes{1 + below(5), below(70), 1 + below(40), 1 + below(3)};
    sizes.two_embed = kind == Kind::se_a && below(2) == 0;
    sizes.is_sorted = kind == Kind::se_a && below(2) == 0;
    const Case c = random_case(kind, sizes, trial);
    for (const Pass pass : all_passes) {
      const Arrays expected = run_reference(c, pass);
      const auto [shape, waves, lanes, items] =
          std::array{below(12), 1 + below(4), 1 << below(6), below(13)};
      for (const Runner& runner : all_runners()) {
        SCOPED_TRACE(testing::Message() << trial << ' ' << name_of(pass) << ' ' << runner.name);
        const std::vector<LaunchParams> offered = launches_of(runner, kind, pass);
        const LaunchParams params{offered[shape % offered.size()].shape, waves * runner.wave_size,
                                  lanes, items};
        expect_close(runner.run(c, pass, {params}), expected, runner.tolerance());
      }
    }
  }
}

TEST_P(Descriptor, TheSameInputGivesTheSameBits) {
  const Case c = random_case(GetParam(), {4, 70, 12});
  for (const Runner& runner : all_runners()) {
    for (const Pass pass : all_passes) {
      EXPECT_EQ(runner.run(c, pass, {}), runner.run(c, pass, {})) << runner.name;
    }
  }
}

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

TEST_P(Descriptor, DerivativesMatchFiniteDifferences) {
  const Kind kind = GetParam();
  Sizes sizes{2, 9, 6};
  sizes.two_embed = kind == Kind::se_a;
  Case c = random_case(kind, sizes);
  // The two parts of se_t's derivative belong to one input.
  if (kind == Kind::se_t) c.arrays["dz_dy_dem"] = c.arrays["dz_dy_dem_x"];
  const auto moved = [&](double step) {
    Case result = c;
    for (const auto& [input, direction] :
         {std::pair{"em_x", "dz_dy_dem_x"}, {"em", "dz_dy_dem"}, {"two_embed", "dz_dy_dtwo"}}) {
      for (std::size_t i = 0; i < result.arrays[input].size(); ++i) {
        result.arrays[input][i] += step * c.arrays.at(direction)[i];
      }
    }
    return result;
  };

  constexpr double step = 1e-6;
  for (const Runner& runner : all_runners()) {
    if (runner.single_precision) continue;
    SCOPED_TRACE(runner.name);
    std::vector<double> change = runner.run(moved(step), Pass::forward, {}).at("out");
    const std::vector<double> behind = runner.run(moved(-step), Pass::forward, {}).at("out");
    for (std::size_t i = 0; i < change.size(); ++i)
      change[i] = (change[i] - behind[i]) / (2 * step);
    expect_close(runner.run(c, Pass::grad_grad, {}), {{"dz_dy", change}}, 1e-8);

    double along_direction = 0;
    for (const auto& [name, gradient] : runner.run(c, Pass::grad, {})) {
      along_direction += dot(gradient, c.arrays.at("dz_" + name));
    }
    const double expected = dot(change, c.arrays.at("dy"));
    EXPECT_NEAR(along_direction, expected, 1e-8 * std::fmax(1, std::abs(expected)));
  }
}

}  // namespace
}  // namespace dptab::test
