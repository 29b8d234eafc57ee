#pragma once

#include <dptab/table/fit.hpp>
#include <optional>

namespace dptab::detail {

struct GridWish {
  Zones zones;
  double lower;  ///< the inputs to cover
  double upper;
  double value_tolerance;
  double slope_tolerance;
  Index max_rows;
  /// A factor on the tolerances at x, if some inputs matter less.
  std::function<double(double x)> leeway{};
};

/// Zones and steps, powers of two, with which a table of `function` needs the fewest rows. Nothing
/// if `max_rows` do not reach the tolerances, as for a function with kinks.
std::optional<TableInfo> choose_grid(const GridWish& wish, Index width, const Sampler& function);

}  // namespace dptab::detail
