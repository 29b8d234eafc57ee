#pragma once

// Neighbours sorted by distance come in runs that share a table row. A group of lanes stages a tile
// of an atom's slots in scratch, and then loads each run's row once.

#include "descriptor/team/se_a_components.hpp"

namespace dptab::detail {

template <class Real>
struct alignas(2 * sizeof(Real)) StagedLocation : Location<Real> {};

/// The scratch of a team: for each group, a location per lane and one more that ends the last run.
template <class Real>
ScratchSlot<StagedLocation<Real>> add_locations(ScratchLayout& scratch, int team_size, int lanes) {
  return scratch.add<StagedLocation<Real>>(team_size + team_size / lanes);
}

/// How far ahead a wave fetches the inputs of one that starts soon.
constexpr int atoms_ahead(int compute_units) { return 8 * compute_units; }

/// `team.wave()`, in a way that lets the compiler see that all lanes agree. What follows from it
/// can then live in scalar registers.
template <class Team>
KOKKOS_FORCEINLINE_FUNCTION int uniform_wave(const Team& team) {
  return team.shuffle(team.wave(), 0);
}

/// For a basis of 4.
template <class Team, class Real>
KOKKOS_FORCEINLINE_FUNCTION void prefetch_slots(const Team& team, const SeAArrays<Real>& in,
                                                Index atom) {
  const int slots = smaller(in.per_atom, 4 * Team::wave_size);
  prefetch_with_wave(team, in.x + atom * in.per_atom, slots);
  prefetch_with_wave(team, in.em + atom * in.per_atom * 4, slots * 4);
}

/// One lane's view of the atom that its group works through.
template <class Real, class Team>
class SlotRuns {
 public:
  /// `atom` may lie beyond the last, for a group with nothing to do.
  KOKKOS_FORCEINLINE_FUNCTION SlotRuns(const Team& team, const SeAArrays<Real>& in, Index atom,
                                       int lanes, const ScratchSlot<StagedLocation<Real>>& slot)
      : first_slot(atom * in.per_atom),
        fold{atom < in.atoms ? in.per_atom : 0, in.per_atom},
        team_(team),
        in_(in),
        slot_(slot),
        lanes_(lanes),
        position_(team.lane() & (lanes - 1)),
        base_(team.rank() / lanes * (lanes + 1)),
        last_x_(fold.used > 0 ? in.x[first_slot + fold.used - 1] : Real(0)) {
    if (position_ == 0) team.scratch(slot).store(base_ + lanes, {{0, no_row}});
  }

  /// Locates slot `begin` plus the lane's position, shortens the fold if the padding starts in this
  /// tile, and returns the slot's first components. The whole wave calls it, then `wave_sync`.
  template <int Basis, int N>
  KOKKOS_FORCEINLINE_FUNCTION Pack<Real, 4> stage(int begin, CallSite site = CallSite::here()) {
    const int slot = begin + position_;
    Pack<Real, 4> em{};
    Real x = 0;
    if (slot < fold.used) {
      x = team_.template load<Real, Access::streaming>(in_.x + first_slot + slot);
      load_components<4, N, Access::streaming>(team_, in_.em + (first_slot + slot) * Basis,
                                               em.values);
    }
    const bool padding = slot < fold.used && in_.is_sorted && is_padding(x, last_x_, em.values);
    const LaneMask from_leader = team_.ballot(padding, site) >> (team_.lane() - position_);
    if (from_leader != 0 && first_lane(from_leader) < lanes_) {
      fold.used = begin + first_lane(from_leader) + 1;
    }
    Location<Real> at = in_.table.grid.locate(x);
    if (slot >= fold.used) at.row = no_row;
    team_.scratch(slot_).store(base_ + position_, {at}, site);
    return em;
  }

  /// Calls `load(row)` at the start of each staged run, and `visit(position in the tile, offset,
  /// what load returned)` for each of its slots.
  template <class Load, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(const Load& load, const Visit& visit) const {
    const auto staged = team_.scratch(slot_);
    Location<Real> at = staged.load(base_);
    int next = 0;
    while (at.row != no_row) {
      const int row = at.row;
      const auto coefficients = load(row);
      DPTAB_NO_UNROLL
      do {
        const Real offset = at.offset;
        at = staged.load(base_ + ++next);
        visit(next - 1, offset, coefficients);
      } while (at.row == row);
    }
  }

  Index first_slot;
  Fold fold;

 private:
  static constexpr int no_row = -1;
  const Team& team_;
  const SeAArrays<Real>& in_;
  ScratchSlot<StagedLocation<Real>> slot_;
  int lanes_;
  int position_;
  int base_;
  Real last_x_;
};

/// The packs of channels that one lane keeps in registers, `lanes` packs apart.
template <class Real, int N, int Packs>
struct LaneChannels {
  struct Rows {
    RowPack<Real, N> packs[Packs];
  };

  int first;
  int step;
  int width;

  KOKKOS_FORCEINLINE_FUNCTION bool has(int pack) const { return first + pack * step < width; }

  /// A pack beyond the width repeats the last: a load under a condition would cost the copies that
  /// keep its registers' old values.
  KOKKOS_FORCEINLINE_FUNCTION int operator[](int pack) const {
    return smaller(first + pack * step, width - N);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Rows load(const Team& team, const PackedTable<Real>& table,
                                        int row) const {
    Rows rows;
    DPTAB_UNROLL
    for (int p = 0; p < Packs; ++p) rows.packs[p].load(team, table, row, (*this)[p]);
    return rows;
  }
};

/// Writes a lane's part of one atom's (Basis, width) sums.
template <class Team, class Real, int N, int Packs, int Basis>
KOKKOS_FORCEINLINE_FUNCTION void store_sums(const Team& team, Real* out,
                                            const LaneChannels<Real, N, Packs>& channels,
                                            const Pack<Real, N> (&sums)[Packs][Basis]) {
  DPTAB_UNROLL
  for (int p = 0; p < Packs; ++p) {
    if (!channels.has(p)) return;
    DPTAB_UNROLL
    for (int c = 0; c < Basis; ++c) {
      store_pack<Access::streaming>(team, out + (c * channels.width + channels[p]), sums[p][c]);
    }
  }
}

/// Adds one slot's share of the forward pass to a lane's sums.
template <class Real, int N, int Packs>
KOKKOS_FORCEINLINE_FUNCTION void add_slot(const RowPack<Real, N> (&rows)[Packs], Real offset,
                                          const Pack<Real, 4>& em,
                                          Pack<Real, N> (&sums)[Packs][4]) {
  DPTAB_UNROLL
  for (int p = 0; p < Packs; ++p) {
    Pack<Real, N> value;
    DPTAB_UNROLL
    for (int i = 0; i < N; ++i) value[i] = rows[p][i].value(offset);
    DPTAB_UNROLL
    for (int c = 0; c < 4; ++c) add_scaled(sums[p][c], value, em[c]);
  }
}

}  // namespace dptab::detail
