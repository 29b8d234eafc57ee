#include <cmath>
#include <dptab/table/fit.hpp>
#include <dptab/table/table.hpp>
#include <limits>

#include "support/errors.hpp"

namespace dptab::test {
namespace {

constexpr TableInfo info{-1, 1, 3, 0.2, 0.5};
constexpr double infinity = std::numeric_limits<double>::infinity();

std::vector<double> rows(std::size_t count, std::size_t width = 1) {
  return std::vector<double>(count * width * 6, 1.0);  // NOLINT(*-braced-init-list)
}

TableData radial(const TableInfo& given, std::size_t count = 100) {
  return {Zones::radial, given, 1, rows(count)};
}

void sine(double x, double* value, double* slope, double* curvature) {
  *value = std::sin(x);
  *slope = std::cos(x);
  *curvature = -std::sin(x);
}

TEST(TableData, RefusesBadBoundsAndSteps) {
  DPTAB_EXPECT_ERROR(radial({1, -1, 3, 0.2, 0.5}), "lower < upper <= max, got 1, -1, 3");
  DPTAB_EXPECT_ERROR(radial({-1, 1, 0.5, 0.2, 0.5}), "lower < upper <= max");
  DPTAB_EXPECT_ERROR(radial({-1, 1, 3, 0, 0.5}), "positive steps, got 0 and 0.5");
  DPTAB_EXPECT_ERROR(radial({-1, 1, 3, 0.2, -0.5}), "positive steps");
  DPTAB_EXPECT_ERROR(radial({-1, 1, infinity, 0.2, 0.5}), "max is inf");
  DPTAB_EXPECT_ERROR(radial({-1, 1, 3, std::nan(""), 0.5}), "the fine step is nan");
  DPTAB_EXPECT_ERROR(radial({-1, 1, 3, 1e-300, 0.5}), "rows in one zone");
  DPTAB_EXPECT_ERROR(TableData(Zones::angular, {-4, 1, 3, 0.2, 0.5}, 1, rows(99)), "-max <= lower");
}

TEST(TableData, NeedsARowForEveryInterval) {
  EXPECT_EQ(radial(info, 14).rows(), 14);
  DPTAB_EXPECT_ERROR(radial(info, 13), "table has 13 rows, but table_info needs 14");
  DPTAB_EXPECT_ERROR(TableData(Zones::angular, info, 1, rows(14)), "needs 18");
  DPTAB_EXPECT_ERROR(radial({-1, 1, 3, 0.2, 0.75}, 12), "needs 13");
}

TEST(TableData, RefusesBadCoefficients) {
  DPTAB_EXPECT_ERROR(TableData(Zones::radial, info, 0, {}), "width must be between 1 and");
  DPTAB_EXPECT_ERROR(TableData(Zones::radial, info, 4, rows(15, 3)), "whole rows of 4 x 6");
  std::vector<double> values = rows(14, 2);
  values[(3 * 2 + 1) * 6 + 4] = infinity;
  DPTAB_EXPECT_ERROR(TableData(Zones::radial, info, 2, values),
                     "inf at row 3, channel 1, coefficient 4");
  values[(3 * 2 + 1) * 6 + 4] = 1e100;
  const TableData too_large(Zones::radial, info, 2, values);
  DPTAB_EXPECT_ERROR(Table<float>(Kokkos::DefaultExecutionSpace(), too_large),
                     "at row 3, channel 1 does not fit 32-bit");
}

TEST(TableData, StepsThatShiftRowsNeedConsent) {
  // In floating point 0.3 / 0.1 is just below 3.
  for (const TableInfo& uneven :
       {TableInfo{-1, 1, 3, 0.3, 0.5}, TableInfo{0, 0.3, 1.3, 0.1, 0.5}}) {
    DPTAB_EXPECT_ERROR(radial(uneven), "do not divide their zones");
    const TableData data(Zones::radial, uneven, 1, rows(10), UnevenSteps::as_deepmd);
    EXPECT_TRUE(data.has_shifted_rows());
    EXPECT_EQ(detail::make_grid(data).locate(uneven.upper).row, uneven.lower == 0 ? 2 : 6);
  }
  EXPECT_FALSE(radial(info).has_shifted_rows());
}

TEST(TableInfo, FloatStepsCountTheSameRows) {
  const std::array<float, 6> stored{-1, 1, 3, 0.2F, 0.4F, -1};
  const TableInfo widened = TableInfo::from(stored.data());
  EXPECT_EQ(widened.fine_step, 0.2);
  EXPECT_EQ(detail::make_grid(radial(widened, 15)).right.first_row, 10);
}

TEST(Grid, NoInputLeavesThePackedRows) {
  // The last input below `max` rounds up to the row after the last.
  const TableInfo rounding{-3, -2, 1, 0.5, 0.3};
  ASSERT_EQ((std::nextafter(1.0, 0.0) + 2) / 0.3, 10);
  const detail::Grid grid = detail::make_grid(radial(rounding, 12));
  EXPECT_EQ(grid.locate(std::nextafter(1.0, 0.0)).row, 11);
  for (const double above : {1.0, 1e300, infinity, std::nan("")}) {
    EXPECT_EQ(grid.locate(above).row, grid.row_above());
  }
  for (const double below : {-3.5, -1e300, -infinity}) {
    EXPECT_EQ(grid.locate(below).row, grid.row_below());
  }
}

TEST(Grid, ATableMayEndWithItsFineZone) {
  const detail::Grid grid = detail::make_grid(radial({0, 2, 2, 0.5, 1}, 4));
  EXPECT_EQ(grid.locate(1.75).row, 3);
  EXPECT_EQ(grid.locate(2.0).row, grid.row_above());
}

TEST(FitTable, ReproducesAQuinticInEveryZone) {
  const auto quintic = [](double x, double* value, double* slope, double* curvature) {
    *value = std::pow(x, 5) - x * x;
    *slope = 5 * std::pow(x, 4) - 2 * x;
    *curvature = 20 * std::pow(x, 3) - 2;
  };
  const FittedTable fitted = fit_table(Zones::angular, info, 1, quintic);
  ASSERT_EQ(fitted.data.rows(), 18);
  for (std::size_t row = 0; row < 18; ++row) {
    EXPECT_NEAR(fitted.data.coefficients()[6 * row + 5], 1, 1e-9) << row;
  }
  EXPECT_LT(fitted.value.error, 1e-12);
}

TEST(FitTable, ReportsTheErrorOfACoarseStep) {
  // Hermite's bound is h^6 max|f^(6)| / 46080, which a sine reaches.
  for (const double step : {0.1, 0.25}) {
    const FittedTable fitted = fit_table(Zones::radial, {0, 2, 4, step, step / 2}, 1, sine);
    const double bound = std::pow(step, 6) / 46080;
    EXPECT_NEAR(fitted.value.error, bound, 0.02 * bound);
    EXPECT_NEAR(fitted.slope.error, 3.435 * bound / step, 0.1 * bound / step);
    EXPECT_NEAR(fitted.value.x, std::acos(0.0), step);
  }
}

TEST(FitTable, RefusesWhatItCannotFit) {
  DPTAB_EXPECT_ERROR(fit_table(Zones::radial, {-1, 1, 3, 0.3, 0.5}, 1, sine), "does not divide");
  DPTAB_EXPECT_ERROR(fit_table(Zones::radial, info, 2, sine), "at x = -1 in channel 1");
  DPTAB_EXPECT_ERROR(fit_table(Zones::radial, info, 0, sine), "width must be at least 1");
}

}  // namespace
}  // namespace dptab::test
