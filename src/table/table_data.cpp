#include <algorithm>
#include <charconv>
#include <cmath>
#include <dptab/core/error.hpp>
#include <dptab/table/grid.hpp>
#include <dptab/table/table_data.hpp>
#include <utility>

namespace dptab {
namespace {

constexpr const char* operation = "dptab::TableData";

// Row numbers and offsets within a row are 32-bit in the kernels.
constexpr int max_zone_rows = 1 << 28;
constexpr Index max_width = 1 << 24;

double shortest_decimal(float value) {
  std::array<char, 32> text{};
  const char* end = std::to_chars(text.data(), text.data() + text.size(), value).ptr;
  double widened = value;
  std::from_chars(text.data(), end, widened);
  return widened;
}

void check_info(Zones zones, const TableInfo& info) {
  using detail::fail;
  for (const auto& [name, value] :
       {std::pair{"lower", info.lower}, std::pair{"upper", info.upper}, std::pair{"max", info.max},
        std::pair{"the fine step", info.fine_step},
        std::pair{"the coarse step", info.coarse_step}}) {
    if (!std::isfinite(value)) fail(operation, "table_info: ", name, " is ", value);
  }
  if (!(info.lower < info.upper && info.upper <= info.max)) {
    fail(operation, "table_info must have lower < upper <= max, got ", info.lower, ", ", info.upper,
         ", ", info.max);
  }
  if (zones == Zones::angular && -info.max > info.lower) {
    fail(operation, "table_info of an angular table must have -max <= lower, got max ", info.max,
         " and lower ", info.lower);
  }
  // The kernels multiply by a step's inverse, which is not finite for a subnormal.
  for (const double step : {info.fine_step, info.coarse_step}) {
    if (step < 0 || !std::isnormal(step)) {
      fail(operation, "table_info must have positive steps, got ", info.fine_step, " and ",
           info.coarse_step);
    }
  }
}

}  // namespace

TableInfo TableInfo::from(const double* table_info) {
  return {table_info[0], table_info[1], table_info[2], table_info[3], table_info[4]};
}

TableInfo TableInfo::from(const float* table_info) {
  std::array<double, 5> widened{};
  std::transform(table_info, table_info + widened.size(), widened.begin(), shortest_decimal);
  return from(widened.data());
}

detail::ZoneRows detail::count_rows(Zones zones, const TableInfo& info) {
  check_info(zones, info);
  const std::array<double, 3> steps{
      zones == Zones::angular ? (info.lower + info.max) / info.coarse_step : 0.0,
      (info.upper - info.lower) / info.fine_step, (info.max - info.upper) / info.coarse_step};
  ZoneRows rows{};
  for (std::size_t zone = 0; zone < steps.size(); ++zone) {
    if (!(steps[zone] <= max_zone_rows)) {
      fail(operation, "table_info asks for ", steps[zone], " rows in one zone, the limit is ",
           max_zone_rows);
    }
    rows.truncated[zone] = static_cast<int>(steps[zone]);
    // A quotient that exceeds a whole number by rounding alone needs no further row.
    rows.needed[zone] = static_cast<int>(std::ceil(steps[zone] * (1 - 1e-12)));
  }
  rows.needed[1] = std::max(rows.needed[1], 1);
  return rows;
}

TableData::TableData(Zones zones, const TableInfo& info, Index width,
                     std::vector<double> coefficients, UnevenSteps uneven)
    : zones_(zones), info_(info), width_(width), coefficients_(std::move(coefficients)) {
  using detail::fail;
  const auto [truncated, needed] = detail::count_rows(zones, info);
  if (width < 1 || width > max_width) {
    fail(operation, "the table's width must be between 1 and ", max_width, ", got ", width);
  }
  const auto size = static_cast<Index>(coefficients_.size());
  const Index row_size = width * coefficients_per_channel;
  if (size % row_size != 0) {
    fail(operation, "table must hold whole rows of ", width, " x 6 coefficients, got ", size,
         " values");
  }
  rows_ = size / row_size;

  has_shifted_rows_ =
      truncated[0] != needed[0] || (truncated[1] != needed[1] && info.upper < info.max);
  if (has_shifted_rows_ && uneven == UnevenSteps::refuse) {
    fail(operation, "table_info: the steps ", info.fine_step, " and ", info.coarse_step,
         " do not divide their zones in floating point, which would shift rows; choose other "
         "steps, or pass UnevenSteps::as_deepmd");
  }
  const Index rows_needed =
      std::max({needed[0], truncated[0] + needed[1], truncated[0] + truncated[1] + needed[2]});
  if (rows_ < rows_needed) {
    fail(operation, "table has ", rows_, " rows, but table_info needs ", rows_needed);
  }

  const auto bad = std::find_if(coefficients_.begin(), coefficients_.end(),
                                [](double value) { return !std::isfinite(value); });
  if (bad != coefficients_.end()) {
    const Index at = bad - coefficients_.begin();
    fail(operation, "table holds ", *bad, " at row ", at / row_size, ", channel ",
         at % row_size / coefficients_per_channel, ", coefficient ", at % coefficients_per_channel);
  }
}

}  // namespace dptab
