#pragma once

#include <dptab/table/fit.hpp>
#include <optional>

namespace dptab::detail {

struct GridWish {
  double reach;  ///< the inputs to cover lie this far to either side of 0
  double value_tolerance;
  double slope_tolerance;
  Index max_rows;
  /// A factor on the tolerances at x, if some inputs matter less.
  std::function<double(double x)> leeway{};
};

/// Zones and steps, powers of two, with which an angular table of `function` needs the fewest rows.
/// Nothing if `max_rows` do not reach the tolerances, as for a function with kinks.
std::optional<TableInfo> choose_grid(const GridWish& wish, Index width, const Sampler& function);

}  // namespace dptab::detail
