// se_a's matrix products, and the reduced tables that they serve.

#include <algorithm>
#include <cmath>
#include <dptab/table/reduced.hpp>

#include "descriptor/harness.hpp"
#include "support/errors.hpp"

namespace dptab::test {
namespace {

/// Two atoms with runs of one to many neighbours, across the ends of tiles; the others unsorted.
Case case_with_runs(const Sizes& sizes) {
  Case c = random_case(Kind::se_a, sizes);
  for (Index slot = 0; slot < std::min<Index>(sizes.nloc, 2) * sizes.nnei; ++slot) {
    double& x = c.arrays["em_x"][slot];
    if (x != -0.375) x = 2.5F / static_cast<float>(1 + slot % sizes.nnei);
  }
  return c;
}

template <class Body>
void for_each_team_runner(const Body& body) {
  for (const Runner& runner : all_runners()) {
    SCOPED_TRACE(runner.name);
    if (runner.wave_size > 0) body(runner, LaunchParams{Shape::contracted, 2 * runner.wave_size});
  }
}

TEST(SeAContracted, MatchesTheReference) {
  for (const Sizes& sizes :
       {Sizes{3, 70, 4}, Sizes{3, 9, 100, 0, 4, false, true}, Sizes{1, 1, 128}, Sizes{1, 0, 8}}) {
    const Case c = case_with_runs(sizes);
    const Arrays expected = run_reference(c, Pass::grad);
    for_each_team_runner([&](const Runner& runner, const LaunchParams& params) {
      expect_close(runner.run(c, Pass::grad, {params}), expected, runner.tolerance());
    });
  }
}

TEST(SeAContracted, KeepsANaNToItsSlot) {
  Case c = case_with_runs({2, 5, 8});
  c.arrays["em_x"][1] = std::nan("");
  c.arrays["em_x"][2] = 3.5;
  const Arrays expected = run_reference(c, Pass::grad);
  for_each_team_runner([&](const Runner& runner, const LaunchParams& params) {
    expect_close(runner.run(c, Pass::grad, {params}), expected, runner.tolerance());
  });
}

/// Channels that mix `rank` independent waves, with far finer steps than they need.
TableData table_of_rank(Index rank, Index width, double frequency = 1) {
  const auto function = [=](double x, double* value, double* slope, double* curvature) {
    for (Index m = 0; m < width; ++m) {
      const double rate = frequency * static_cast<double>(1 + m % rank);
      const double size = std::cos(static_cast<double>(m)) / rate;
      value[m] = size * std::sin(rate * x + rate * rate);
      slope[m] = size * rate * std::cos(rate * x + rate * rate);
      curvature[m] = -rate * rate * value[m];
    }
  };
  return fit_table(Zones::radial, {-1, 1, 3, 1.0 / 128, 1.0 / 64}, width, function).data;
}

/// Values and slopes, as se_r's results at `x`.
Arrays values_and_slopes(const TableData& table, const std::vector<double>& x,
                         const ReducedTableData* reduced) {
  const Case c{Kind::se_r,
               {1, static_cast<Index>(x.size()), table.width()},
               std::make_shared<TableData>(table),
               {{"em", x}, {"dz_dy_dem", std::vector<double>(x.size(), 1.0)}}};
  const RunOptions options{{}, false, false, reduced};
  Arrays results = all_runners()[0].run(c, Pass::forward, options);
  results.merge(all_runners()[0].run(c, Pass::grad_grad, options));
  return results;
}

TEST(ReducedTable, ReportsTheErrorThatItHasOverTheWholeRange) {
  const TableData table = table_of_rank(5, 20);
  std::vector<double> x(4001);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = -1 + static_cast<double>(i) / 1000;
  const Arrays exact = values_and_slopes(table, x, nullptr);
  for (const double tolerance : {1e-3, 1e-7}) {
    const ReducedTableData reduced(table, tolerance);
    EXPECT_EQ(reduced.rank(), 8);
    EXPECT_LT(reduced.rows(), table.rows() / 2);
    const Arrays got = values_and_slopes(table, x, &reduced);
    for (const auto& [name, reported] : {std::pair{"out", reduced.value_error().error},
                                         std::pair{"dz_dy", reduced.slope_error().error}}) {
      double worst = 0;
      for (std::size_t i = 0; i < exact.at(name).size(); ++i) {
        worst = std::max(worst, std::abs(got.at(name)[i] - exact.at(name)[i]));
      }
      EXPECT_LE(reported, tolerance) << name;
      EXPECT_NEAR(worst, reported, 0.02 * reported) << name;
    }
  }
}

TEST(ReducedTable, ContinuesFromTheSameEnds) {
  const TableData table = table_of_rank(5, 20);
  const ReducedTableData reduced(table, 1e-6);
  const std::vector<double> x{-50, -1.001, 3.001, 50};
  expect_close(values_and_slopes(table, x, &reduced), values_and_slopes(table, x, nullptr), 1e-12);
}

TEST(ReducedTable, KeepsWhatItCannotReduce) {
  // Every row jumps, and the second table's rows are shifted as well.
  std::vector<double> coefficients(std::size_t{14} * 12 * 6);
  for (std::size_t i = 0; i < coefficients.size(); ++i) coefficients[i] = std::sin(i * i);
  for (const double step : {0.2, 0.3}) {
    const TableData table(Zones::radial, {-1, 1, 3, step, 0.5}, 12, coefficients,
                          UnevenSteps::as_deepmd);
    const ReducedTableData reduced(table, 1e-3);
    EXPECT_EQ(reduced.rank(), 12);
    EXPECT_EQ(reduced.value_error().error, 0);
    const std::vector<double> x{-2, -0.9, 0.1, 0.95, 1.2, 2.9, 4};
    EXPECT_EQ(values_and_slopes(table, x, &reduced), values_and_slopes(table, x, nullptr));
  }
}

TEST(ReducedTable, RefusesBadArguments) {
  const TableData table = table_of_rank(1, 2);
  for (const double tolerance : {0.0, -1.0, std::nan(""), HUGE_VAL}) {
    DPTAB_EXPECT_ERROR(ReducedTableData(table, tolerance), "tolerance must be positive and finite");
  }
  DPTAB_EXPECT_ERROR(ReducedTableData(*random_case(Kind::se_t, {}).table, 1e-3),
                     "must have radial zones");
}

// The tables have exactly the rank that is found and keep their steps, so the results are the
// reference's up to rounding.
TEST(ReducedTable, ServesSeAInEveryShape) {
  for (const auto& [rank, sizes] :
       {std::pair{8, Sizes{9, 37, 12, 0, 4, false, true}}, std::pair{56, Sizes{1, 3, 68}},
        std::pair{8, Sizes{1, 0, 12}}}) {
    Case c = case_with_runs(sizes);
    c.table = std::make_shared<TableData>(table_of_rank(rank, sizes.width, 60.0 / rank + 1));
    const ReducedTableData reduced(*c.table, 1e-12);
    ASSERT_EQ(reduced.rank(), rank);
    for (const Pass pass : {Pass::forward, Pass::grad}) {
      const Arrays expected = run_reference(c, pass);
      for_each_team_runner([&](const Runner& runner, const LaunchParams& params) {
        expect_close(runner.run(c, pass, {params, false, false, &reduced}), expected,
                     runner.tolerance());
      });
    }
  }
}

TEST(ReducedTable, ServesEveryOtherFormOfSeA) {
  const auto table = std::make_shared<TableData>(table_of_rank(8, 12, 8));
  const ReducedTableData reduced(*table, 1e-12);
  for (const Sizes& sizes : {Sizes{2, 3, 12}, Sizes{2, 3, 12, 0, 9, true}}) {
    Case c = random_case(Kind::se_a, sizes);
    c.table = table;
    expect_reference_everywhere(c, {{}, false, false, &reduced});
  }
}

}  // namespace
}  // namespace dptab::test
