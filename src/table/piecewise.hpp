#pragma once

// Reading, comparing and coarsening tables on the host.

#include <algorithm>
#include <dptab/table/reduced.hpp>

#include "table/quintic.hpp"

namespace dptab::detail {

/// Calls `body(channel, its quintic, offset)` at `x`, which is moved inside the table's ends.
template <class Body>
void for_each_channel_at(const Piecewise& table, double x, const Body& body) {
  const Grid& grid = table.grid;
  const Location<double> at =
      grid.locate(std::clamp(x, grid.left.start, std::nextafter(grid.max, grid.left.start)));
  const double* a = &table.coefficients[at.row * table.width * TableData::coefficients_per_channel];
  for (Index m = 0; m < table.width; ++m, a += TableData::coefficients_per_channel) {
    body(m, Quintic<double>{{a[0], a[1], a[2], a[3], a[4], a[5]}}, at.offset);
  }
}

/// The places at the given fractions of each row.
std::vector<double> probes_of(const Grid& grid, const std::vector<double>& fractions);

struct Deviation {
  FitError value;
  FitError slope;

  double largest() const { return std::max(value.error, slope.error); }
};

/// Measured near both ends of each row of `given`, and at five points between them.
Deviation deviation(const Piecewise& given, const Piecewise& other);

/// `given` refitted in three zones with steps that just stay within `tolerance`, or
/// `given` itself if that saves no rows. The ends stay, as do the straight lines that start there.
Piecewise with_coarser_steps(const Piecewise& given, double tolerance);

}  // namespace dptab::detail
