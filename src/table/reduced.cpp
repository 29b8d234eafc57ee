#include <cmath>
#include <dptab/core/error.hpp>
#include <dptab/table/packed_matrix.hpp>
#include <dptab/table/reduced.hpp>

#include "table/basis.hpp"
#include "table/piecewise.hpp"

namespace dptab {
namespace {

using detail::Piecewise;

constexpr const char* operation = "dptab::ReducedTableData";
constexpr int terms = TableData::coefficients_per_channel;

/// (count, width) values and slopes.
std::vector<double> samples_of(const Piecewise& table) {
  std::vector<double> samples;
  std::vector<double> places = detail::probes_of(table.grid, {0});
  places.push_back(table.grid.max);
  for (const double x : places) {
    const auto first = static_cast<Index>(samples.size());
    samples.resize(first + 2 * table.width);
    detail::for_each_channel_at(table, x, [&](Index m, const auto& quintic, double offset) {
      samples[first + m] = quintic.value(offset);
      samples[first + table.width + m] = quintic.slope(offset);
    });
  }
  return samples;
}

/// A table of `width` channels, from `map(old channels, new channels)` on each coefficient.
template <class Map>
Piecewise map_channels(const Piecewise& table, Index width, const Map& map) {
  const Index rows = table.grid.last_row + 1;
  Piecewise mapped{table.grid, width, std::vector<double>(rows * width * terms)};
  std::vector<double> from(table.width);
  std::vector<double> to(width);
  for (Index row = 0; row < rows; ++row) {
    for (int k = 0; k < terms; ++k) {
      for (Index m = 0; m < table.width; ++m) {
        from[m] = table.coefficients[(row * table.width + m) * terms + k];
      }
      map(from.data(), to.data());
      for (Index m = 0; m < width; ++m) mapped.coefficients[(row * width + m) * terms + k] = to[m];
    }
  }
  return mapped;
}

}  // namespace

ReducedTableData::ReducedTableData(const TableData& table, double tolerance) {
  if (table.zones() != Zones::radial) {
    detail::fail(operation, "table must have radial zones, got angular");
  }
  if (!(tolerance > 0 && std::isfinite(tolerance))) {
    detail::fail(operation, "tolerance must be positive and finite, got ", tolerance);
  }
  const Piecewise given{detail::make_grid(table), table.width(), table.coefficients()};
  channels_ = detail::with_coarser_steps(given, tolerance / 2);
  detail::Deviation errors = detail::deviation(given, channels_);

  const auto width = static_cast<int>(table.width());
  const std::vector<double> samples = samples_of(channels_);
  // The two errors rarely peak together, so the basis first tries for more than the steps leave.
  for (const double share : {0.8, 0.2}) {
    const detail::Basis basis = detail::find_basis(samples, width, share * tolerance,
                                                   detail::PackedMatrix::column_multiple);
    if (basis.size() >= width || basis.size() > detail::max_reduced_rank) break;
    Piecewise functions = map_channels(
        channels_, basis.size(), [&](const double* from, double* to) { basis.project(from, to); });
    Piecewise restored = map_channels(
        functions, width, [&](const double* from, double* to) { basis.restore(from, to); });
    const detail::Deviation measured = detail::deviation(given, restored);
    if (measured.largest() > tolerance) continue;
    channels_ = std::move(restored);
    functions_ = std::move(functions);
    basis_ = basis.vectors;
    errors = measured;
    break;
  }
  value_error_ = errors.value;
  slope_error_ = errors.slope;
}

}  // namespace dptab
