#pragma once

// se_r and se_t_tebd on a CPU, one input at a time and vectorised over channels.

#include "core/host_loop.hpp"
#include "descriptor/arrays.hpp"
#include "table/quintic.hpp"

namespace dptab::detail {

/// Writes G or, with `Tangent`, G' times the input's direction.
template <bool Tangent, class Real>
void write_pointwise_row(const Lookups<Real>& in, const Real* direction, Real* out, Index input,
                         Location<Real> at) {
  const Real* row = in.table.row(at.row);
  const int stride = in.table.stride;
  const int width = in.table.width;
  const Real factor = Tangent ? direction[input] : Real(0);
  out += input * width;
  DPTAB_SIMD
  for (int m = 0; m < width; ++m) {
    out[m] = Tangent ? channel_of(row, stride, m).slope(at.offset) * factor
                     : channel_of(row, stride, m).value(at.offset);
  }
}

template <class Real>
Real pointwise_gradient(const Lookups<Real>& in, const Real* dy, Index input, Location<Real> at) {
  const Real* row = in.table.row(at.row);
  const int stride = in.table.stride;
  const int width = in.table.width;
  dy += input * width;
  // The hardware alone fetches `dy` too late. The distance stops at the last input.
  constexpr Index line = 64 / sizeof(Real);
  const Index ahead = std::min<Index>(32 * line, (in.count() - input - 1) * width);
  for (Index m = 0; m < width; m += line) __builtin_prefetch(dy + ahead + m);
  Real sum = 0;
  DPTAB_SIMD_SUM(sum)
  for (int m = 0; m < width; ++m) sum += channel_of(row, stride, m).slope(at.offset) * dy[m];
  return sum;
}

}  // namespace dptab::detail
