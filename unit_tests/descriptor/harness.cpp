#include "descriptor/harness.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <dptab/table/fit.hpp>
#include <numeric>
#include <random>

namespace dptab::test {
namespace {

std::shared_ptr<const TableData> test_table(Kind kind, Index width) {
  const auto function = [width](double x, double* value, double* slope, double* curvature) {
    for (Index m = 0; m < width; ++m) {
      value[m] = test_function(x, m, &slope[m]);
      const double frequency = 1 + 0.25 * static_cast<double>(m % 9);
      curvature[m] = -frequency * frequency * (value[m] - 2);
    }
  };
  const Zones zones = is_angular(kind) ? Zones::angular : Zones::radial;
  // More rows than the se_t kernels treat as busy, so that both of their paths run.
  const double fine_step = is_angular(kind) ? 0.025 : 0.1;
  return std::make_shared<TableData>(
      fit_table(zones, {-1, 1, 3, fine_step, 0.25}, width, function).data);
}

void pad_rows(Case& c, std::mt19937& random) {
  const Sizes& s = c.sizes;
  for (Index atom = 0; atom < s.nloc; ++atom) {
    const auto real = static_cast<Index>(random() % (s.nnei + 1));
    for (Index slot = atom * s.nnei + real; slot < (atom + 1) * s.nnei; ++slot) {
      c.arrays["em_x"][slot] = -0.375;
      std::fill_n(&c.arrays["em"][slot * s.basis], s.basis, 0.0);
      c.arrays["em"][slot * s.basis] = -0.375;
    }
  }
}

}  // namespace

std::string name_of(Kind kind) {
  return std::vector{"se_a", "se_r", "se_t", "se_t_tebd"}[static_cast<int>(kind)];
}

std::string name_of(Pass pass) {
  return std::vector{"forward", "grad", "grad_grad"}[static_cast<int>(pass)];
}

std::vector<Index> Case::extents(const std::string& array) const {
  std::vector<Index> result{sizes.nloc, sizes.nnei};
  if (is_angular(kind)) result = {sizes.nloc, sizes.nnei_i, sizes.nnei};
  const bool like_out = array == "out" || array == "dy" || array == "dz_dy";
  if (like_out && kind == Kind::se_a) return {sizes.nloc, sizes.basis, sizes.width};
  if (like_out && kind == Kind::se_t) return {sizes.nloc, sizes.width};
  if (like_out || array.find("two") != std::string::npos) {
    result.push_back(sizes.width);
  } else if (kind == Kind::se_a && array.back() != 'x') {
    result.push_back(sizes.basis);
  }
  return result;
}

std::size_t Case::size(const std::string& array) const {
  const std::vector<Index> all = extents(array);
  return std::accumulate(all.begin(), all.end(), Index{1}, std::multiplies<>());
}

std::vector<LaunchParams> launches_of(const Runner& runner, Kind kind, Pass pass) {
  const int wave = runner.wave_size;
  if (wave == 0) return {LaunchParams{}};
  if (pass != Pass::grad) {
    std::vector<LaunchParams> launches{
        {}, {Shape::waves, 2 * wave, 4, 3}, {Shape::waves, 2 * wave, 8, 1}};
    if (kind == Kind::se_a && pass == Pass::forward)
      launches.push_back({Shape::waves, 2 * wave, wave, 2});
    return launches;
  }
  std::vector<LaunchParams> launches{
      {}, {Shape::tiled, 4 * wave, wave}, {Shape::tiled, 2 * wave, 4}};
  launches.push_back({kind == Kind::se_t ? Shape::contracted : Shape::waves, 2 * wave, 0, 3});
  if (kind == Kind::se_a) launches.push_back({Shape::waves, 2 * wave, wave});
  return launches;
}

double test_function(double x, Index channel, double* slope) {
  const double frequency = 1 + 0.25 * static_cast<double>(channel % 9);
  const double phase = frequency * x + static_cast<double>(channel);
  if (slope != nullptr) *slope = frequency * std::cos(phase);
  return 2 + std::sin(phase);
}

Case random_case(Kind kind, const Sizes& sizes, unsigned seed) {
  Case c{kind, sizes, test_table(kind, sizes.width), {}};
  std::mt19937 random(seed);
  const auto uniform = [&](double low, double high) {
    return static_cast<float>(low + (high - low) * std::ldexp(random(), -32));
  };
  std::vector<std::string> names{"dy", "em", "dz_dy_dem", "em_x", "dz_dy_dem_x"};
  if (sizes.two_embed) names.insert(names.end(), {"two_embed", "dz_dy_dtwo"});
  for (const std::string& name : names) {
    c.arrays[name].resize(c.size(name));
    // Mostly positive, so that no result is small only because its terms cancel.
    for (double& value : c.arrays[name]) value = uniform(-0.25, 1);
  }
  for (double& x : c.arrays[c.x_name()]) {
    const unsigned draw = random() % 8;
    x = draw == 0 ? 0.0F : draw < 4 ? uniform(-0.05, 0.05) : uniform(-4, 4);
  }
  if (sizes.is_sorted) pad_rows(c, random);
  return c;
}

void expect_close(const Arrays& actual, const Arrays& expected, double tolerance) {
  ASSERT_FALSE(actual.empty());
  for (const auto& [name, values] : actual) {
    const std::vector<double>& wanted = expected.at(name);
    ASSERT_EQ(values.size(), wanted.size()) << name;
    double scale = 1;
    for (const double value : wanted) scale = std::fmax(scale, std::abs(value));
    for (std::size_t i = 0; i < values.size(); ++i) {
      const bool close = std::isnan(wanted[i])
                             ? std::isnan(values[i])
                             : std::abs(values[i] - wanted[i]) <= tolerance * scale;
      if (close) continue;
      FAIL() << name << '[' << i << "] is " << values[i] << ", expected " << wanted[i]
             << " (off by " << values[i] - wanted[i] << " at a scale of " << scale << ')';
    }
  }
}

void expect_everywhere(const Case& c, Pass pass, const Arrays& expected, RunOptions options) {
  for (const Runner& runner : all_runners()) {
    for (const LaunchParams& params : launches_of(runner, c.kind, pass)) {
      SCOPED_TRACE(testing::Message()
                   << name_of(c.kind) << ' ' << name_of(pass) << " on " << runner.name << ", shape "
                   << static_cast<int>(params.shape) << ", team " << params.team_size << ", lanes "
                   << params.lanes_per_item);
      options.params = params;
      expect_close(runner.run(c, pass, options), expected, runner.tolerance());
    }
  }
}

void expect_reference_everywhere(const Case& c, const RunOptions& options) {
  for (const Pass pass : all_passes) expect_everywhere(c, pass, run_reference(c, pass), options);
}

}  // namespace dptab::test
