#pragma once

#include <cmath>
#include <dptab/table/table_data.hpp>

namespace dptab::detail {

struct Zone {
  double start = 0;
  double step = 1;
  double inverse_step = 1;
  int first_row = 0;
};

/// A row of the packed table and the distance from its left end.
template <class Real>
struct Location {
  Real offset;
  int row;
};

/// Maps an input to its row. Two extra rows hold the straight lines that continue the table, so
/// that kernels need no branch for inputs beyond either end.
struct Grid {
  Zone left;  ///< empty in a radial table
  Zone fine;
  Zone right;
  double max = 0;
  int last_row = 0;  ///< the rows for inputs below and above the table follow it

  KOKKOS_FORCEINLINE_FUNCTION int row_below() const { return last_row + 1; }
  KOKKOS_FORCEINLINE_FUNCTION int row_above() const { return last_row + 2; }

  /// Works in double for either precision: in float, the knots of an angular table that starts at
  /// -720 would be off by 1e-5. A NaN lands in the row above, with a NaN offset.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION Location<Real> locate(Real input) const {
    const double x = input;
    if (x >= fine.start && x < right.start) return within<Real>(fine, x);
    if (x < left.start) return {static_cast<Real>(x - left.start), row_below()};
    if (x < fine.start) return within<Real>(left, x);
    if (x < max) return within<Real>(right, x);
    return {static_cast<Real>(x - max), row_above()};
  }

 private:
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION Location<Real> within(const Zone& zone, double x) const {
    const double distance = x - zone.start;
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
    // One Newton step gives the correctly rounded quotient at a fraction of a division's cost.
    double steps = distance * zone.inverse_step;
    steps = fma(fma(-steps, zone.step, distance), zone.inverse_step, steps);
#else
    const double steps = distance / zone.step;
#endif
    const int most = last_row - zone.first_row;
    const int whole = static_cast<int>(steps) < most ? static_cast<int>(steps) : most;
    return {static_cast<Real>(x - knot(zone, whole)), zone.first_row + whole};
  }

  /// Unfused where that is free, which rounds as the program that made the table did.
  KOKKOS_FORCEINLINE_FUNCTION static double knot(const Zone& zone, int steps) {
#if defined(__CUDA_ARCH__)
    return __dmul_rn(steps, zone.step) + zone.start;
#else
    return steps * zone.step + zone.start;
#endif
  }
};

/// The number of rows that each zone spans, left to right. Throws `Error` for a bad `info`.
struct ZoneRows {
  std::array<int, 3> truncated;  ///< as DeePMD-kit counts them
  std::array<int, 3> needed;     ///< enough to cover the zone
};
ZoneRows count_rows(Zones zones, const TableInfo& info);

Grid make_grid(const TableData& data);

}  // namespace dptab::detail
