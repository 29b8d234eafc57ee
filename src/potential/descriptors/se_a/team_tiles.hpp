#pragma once

// What the two team kernels of se_e2_a and its like share. A centre has a wave or, where there are
// too few centres to fill the device, a team whose waves each take a share of its slots.

#include "potential/descriptors/se_a/moments.hpp"

namespace dptab::potential::detail {

/// The functions of a slice that one lane takes. Eight lanes then read a whole cache line at once.
inline constexpr int lane_functions = 2;

/// Eight lanes take a slot, and `Slices` slices of its table's functions in one pass.
template <class Real, int Slices, bool Gated>
struct SeATiles : SeAArrays<Real> {
  using SeAArrays<Real>::d;
  static constexpr int lanes = axis_slice / lane_functions;
  static constexpr int per_lane = Slices * lane_functions;
  static constexpr int max_team_size = 256;

  /// A `Place`, and how many slices of the pass are not zero there, in one access.
  struct alignas(2 * sizeof(Real)) Staged {
    static constexpr int slice_bits = 7;
    static_assert(Slices <= slice_bits && axis_slice % (slice_bits + 1) == 0);

    Real offset;
    int start_and_slices;

    KOKKOS_FORCEINLINE_FUNCTION int start() const { return start_and_slices & ~slice_bits; }
    KOKKOS_FORCEINLINE_FUNCTION int slices() const { return start_and_slices & slice_bits; }
  };

  struct alignas(2 * sizeof(Real)) Gate {
    Real factor;
    int pair;
  };

  /// The functions from `first` up to `end` of the tables, which are the moments from
  /// `offset + first` on.
  struct Pass {
    int first;
    int end;
    int offset;

    /// The function that is a lane's i-th.
    KOKKOS_FORCEINLINE_FUNCTION int function(int lane, int i) const {
      return first + i / lane_functions * axis_slice + lane % lanes * lane_functions +
             i % lane_functions;
    }
  };

  bool team_per_centre;
  bool aligned;  ///< as `AxisColumns` means it
  ScratchSlot<Staged> places;
  ScratchSlot<Pack<Real, 4>> environments;
  ScratchSlot<Gate> gates;
  ScratchSlot<Pack<Real, 4>> moments;
  int moments_per_wave;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Index centre_of(const Team& team) const {
    return team_per_centre ? team.index() : item_of_wave(team);
  }

  template <class Team, class Body>
  KOKKOS_FORCEINLINE_FUNCTION void with_columns(const Team& team, Index centre,
                                                const Body& body) const {
    const ProductRow* rows = this->product_rows(centre);
    if (aligned) return body(AxisColumns<Team, Real, true>(team, d.functions, d.axis, rows));
    body(AxisColumns<Team, Real, false>(team, d.functions, d.axis, rows));
  }

  /// Calls `body(slots, pass)`.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each_pass(Index centre, const Body& body) const {
    DPTAB_NO_UNROLL
    for (int part = 0; part < d.parts; ++part) {
      const Slots<Real> slots(d, this->chunk, centre, part);
      const int offset = d.first_function[part];
      Pass pass{0, d.first_function[part + 1] - offset, offset};
      DPTAB_NO_UNROLL
      for (; pass.first < pass.end; pass.first += Slices * axis_slice) body(slots, pass);
    }
  }

  /// Stages the wave's share of `total` slots tile by tile, and calls `body(first slot, count)`.
  /// A later pass leaves out the tiles in which all its functions are zero.
  template <class Team, class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each_tile(const Team& team, const Slots<Real>& slots,
                                             const Pass& pass, int total, bool weighted,
                                             const Body& body) const {
    const int share = team_per_centre ? round_up(divide_up(total, team.waves()), 4) : total;
    const int first = team_per_centre ? team.wave() * share : 0;
    const int end = smaller(first + share, total);
    DPTAB_NO_UNROLL
    for (int begin = first; begin < end; begin += Team::wave_size) {
      const int count = smaller(Team::wave_size, end - begin);
      int slices = 0;
      if (team.lane() < count) {
        const auto slot = slots[begin + team.lane()];
        const auto [place, functions] = slots.locate_nested(slot);
        if (functions > pass.first)
          slices = smaller(divide_up(functions - pass.first, axis_slice), Slices);
        team.scratch(places).store(team.rank(), {place.offset, place.start + slices});
        team.scratch(environments)
            .store(team.rank(), scaled_environment<Real>(slot, weighted ? slot.weight : 1));
        if constexpr (Gated) {
          team.scratch(gates).store(team.rank(), {slot.gate, slots.first_pair + slot.type});
        }
      }
      if (pass.first > 0 && team.ballot(slices > 0) == 0) continue;
      team.wave_sync();
      body(begin, count);
    }
  }

  /// Calls `body(i, quintic, strip value)` for the lane's functions of the slot staged at `at`.
  /// Those beyond the pass's end are finite, and mean nothing.
  template <class Team, class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each_function(const Team& team, const Pass& pass, int at,
                                                 const Staged& place, const Body& body) const {
    constexpr int n = pack_size<Real>;
    constexpr int terms = SlicedTables<Real>::terms;
    const Real* row =
        d.table.values + (terms * pass.first + team.lane() % lanes * n) + place.start();
    DPTAB_UNROLL
    for (int s = 0; s < Slices; ++s) {
      if (s > 0 && s >= place.slices()) break;
      Pack<Real, n> packs[terms * lane_functions / n];
      DPTAB_UNROLL
      for (int i = 0; i < terms * lane_functions / n; ++i) {
        packs[i] =
            load_pack<n, Access::constant>(team, row + (s * terms * axis_slice + i * lanes * n));
      }
      Pack<Real, lane_functions> strip{};
      if constexpr (Gated) {
        const Real* strips = d.strips + Index{team.scratch(gates).load(at).pair} * d.table.width;
        const int k = pass.function(team.lane(), s * lane_functions);
        strip = load_pack<lane_functions, Access::constant>(
            team, strips + smaller(k, d.table.width - lane_functions));
      }
      DPTAB_UNROLL
      for (int i = 0; i < lane_functions; ++i) {
        Quintic<Real> quintic;
        DPTAB_UNROLL
        for (int term = 0; term < terms; ++term)
          quintic.a[term] = packs[(term * lane_functions + i) / n][(term * lane_functions + i) % n];
        body(s * lane_functions + i, quintic, strip[i]);
      }
    }
  }
};

}  // namespace dptab::potential::detail
