#pragma once

// se_t on a CPU, one atom at a time and vectorised over channels.

#include <algorithm>
#include <array>

#include "core/host_loop.hpp"
#include "descriptor/arrays.hpp"
#include "table/quintic.hpp"

namespace dptab::detail {

/// Forward or, with `Tangent`, grad_grad.
template <bool Tangent, class Real>
void sum_se_t_atom(const Lookups<Real>& in, const SeTDerivativeArrays<const Real>& direction,
                   Real* out, Index atom) {
  const int stride = in.table.stride;
  const int width = in.table.width;
  out += atom * width;
  std::fill_n(out, width, Real(0));
  for (Index pair = atom * in.per_atom; pair < (atom + 1) * in.per_atom; ++pair) {
    const Real x = in.x[pair];
    // Padding makes most inputs 0, and those add nothing to the forward sum.
    if (!Tangent && x == 0) continue;
    const Location<Real> at = in.table.grid.locate(x);
    const Real* row = in.table.row(at.row);
    const Real value_weight = Tangent ? direction.em[pair] : x;
    const Real slope_weight = Tangent ? x * direction.em_x[pair] : Real(0);
    DPTAB_SIMD
    for (int m = 0; m < width; ++m) {
      Real term = value_weight * channel_of(row, stride, m).value(at.offset);
      if constexpr (Tangent) term += slope_weight * channel_of(row, stride, m).slope(at.offset);
      out[m] += term;
    }
  }
}

/// The sum over the channels of a row, weighted by `dy`.
template <class Real>
Quintic<Real> contract_row(const PackedTable<Real>& table, int row_index, const Real* dy) {
  const Real* row = table.row(row_index);
  const int stride = table.stride;
  const int width = table.width;
  Real a0 = 0, a1 = 0, a2 = 0, a3 = 0, a4 = 0, a5 = 0;  // NOLINT(readability-isolate-declaration)
  DPTAB_SIMD_SUM(a0, a1, a2, a3, a4, a5)
  for (int m = 0; m < width; ++m) {
    a0 += row[m] * dy[m];
    a1 += row[stride + m] * dy[m];
    a2 += row[2 * stride + m] * dy[m];
    a3 += row[3 * stride + m] * dy[m];
    a4 += row[4 * stride + m] * dy[m];
    a5 += row[5 * stride + m] * dy[m];
  }
  return {{a0, a1, a2, a3, a4, a5}};
}

/// An atom's pairs share few rows, so each is contracted with `dy` once and kept in a small cache.
template <class Real>
void grad_se_t_atom(const Lookups<Real>& in, const Real* dy, const SeTDerivativeArrays<Real>& dy_d,
                    Index atom) {
  constexpr int cache_size = 64;
  std::array<int, cache_size> cached_row{};
  cached_row.fill(-1);
  std::array<Quintic<Real>, cache_size> cached;  // NOLINT(*-member-init): guarded by cached_row
  dy += atom * in.table.width;
  for (Index pair = atom * in.per_atom; pair < (atom + 1) * in.per_atom; ++pair) {
    const Real x = in.x[pair];
    const Location<Real> at = in.table.grid.locate(x);
    const int way = at.row & (cache_size - 1);
    if (cached_row[way] != at.row) {
      cached_row[way] = at.row;
      cached[way] = contract_row(in.table, at.row, dy);
    }
    const ValueAndSlope<Real> sums = cached[way].value_and_slope(at.offset);
    dy_d.em_x[pair] = x * sums.slope;
    dy_d.em[pair] = sums.value;
  }
}

}  // namespace dptab::detail
