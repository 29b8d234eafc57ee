#pragma once

#include <dptab/core/team.hpp>
#include <dptab/table/table.hpp>

#include "core/integer_math.hpp"
#include "table/quintic.hpp"

namespace dptab::detail {

/// N neighbouring channels of one table row, in registers.
template <class Real, int N>
struct RowPack {
  Pack<Real, N> a[6];

  /// The compiler drops the load of a coefficient that the caller never uses.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void load(const Team& team, const PackedTable<Real>& table, int row,
                                        int channel) {
    const Real* first = table.row(row) + channel;
    DPTAB_UNROLL
    for (int k = 0; k < 6; ++k) {
      a[k] = load_pack<N, Access::constant>(team, first + k * table.stride);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Quintic<Real> operator[](int i) const {
    return {{a[0][i], a[1][i], a[2][i], a[3][i], a[4][i], a[5][i]}};
  }
};

/// Neighbours sorted by distance often share a row, which is then loaded once.
template <class Real, int N>
struct HeldRow : RowPack<Real, N> {
  int row = -1;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void hold(const Team& team, const PackedTable<Real>& table,
                                        int wanted, int channel) {
    if (wanted != row) this->load(team, table, wanted, channel);
    row = wanted;
  }
};

template <class Real, int N>
KOKKOS_FORCEINLINE_FUNCTION void add_scaled(Pack<Real, N>& sum, const Pack<Real, N>& pack,
                                            Real factor) {
  DPTAB_UNROLL
  for (int i = 0; i < N; ++i) sum[i] += pack[i] * factor;
}

/// Copies the 8 or 12 bytes that count, where shuffling the struct would move its padding too.
template <class Team, class Real>
KOKKOS_FORCEINLINE_FUNCTION Location<Real> location_from(const Team& team, Location<Real> mine,
                                                         int lane,
                                                         CallSite site = CallSite::here()) {
  return {team.shuffle(mine.offset, lane, site), team.shuffle(mine.row, lane, site)};
}

/// Calls `body` with the number of channels a lane takes at once, as a compile-time constant: 16
/// bytes' worth if the width and all per-channel arrays allow it, else one.
template <class Real, class Body, class... T>
void with_pack_size(int width, const Body& body, const T*... arrays) {
  if (width % pack_size<Real> == 0 && aligned_to_16_bytes(arrays...)) {
    body(std::integral_constant<int, pack_size<Real>>{});
  } else {
    body(std::integral_constant<int, 1>{});
  }
}

}  // namespace dptab::detail
