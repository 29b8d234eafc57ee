#pragma once

// se_a forward with a whole wave on one atom, for a basis of 4 and no `two_embed`.

#include <dptab/core/launch.hpp>

#include "descriptor/team/se_a_runs.hpp"

namespace dptab::detail {

/// A slot is staged as three pairs in a row: offset and row, then its weighted components. The loop
/// over slots thus needs a single address, which leaves the registers to the sums and the row.
template <class Real, int N, int Packs>
struct AtomSums {
  using Pair = Pack<Real, 2>;
  using Sums = Pack<Real, N>[Packs][4];
  using Word = std::conditional_t<sizeof(Real) == 8, std::int64_t, std::int32_t>;
  static constexpr int no_row = -1;
  /// The slots that are staged at once. One more, and the scratch of 512 threads in double would
  /// take a further 32 KiB from the L1 cache of an H100.
  static constexpr int tile = 35;
  static constexpr int pairs_per_atom = 3 * tile + 1;

  SeAArrays<Real> in;
  ScratchSlot<Pair> pairs;

  /// Adds to `sums`, with the pairs from `base` on as scratch.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void take_atom(const Team& team, Index atom, int base,
                                             const LaneChannels<Real, N, Packs>& channels,
                                             Sums& sums) const {
    Fold fold{in.per_atom, in.per_atom};
    for (int begin = 0; begin < fold.used; begin += tile) {
      DPTAB_NO_UNROLL
      for (int done = 0; done < tile && begin + done < fold.used; done += Team::wave_size) {
        stage(team, atom * in.per_atom, begin, done + team.lane(), base, fold);
      }
      if (team.lane() == 0) {
        const int end = smaller(fold.used - begin, int{tile});
        team.scratch(pairs).store(base + 3 * end, location(0, no_row));
      }
      team.wave_sync();
      add_tile(team, base, channels, sums);
      team.wave_sync();
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static Pair location(Real offset, int row) {
    return {{offset, bit_cast<Real>(Word{row})}};
  }

  /// Stages one slot of the tile, and shortens the fold if the padding starts among the wave's.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void stage(const Team& team, Index first_slot, int begin,
                                         int position, int base, Fold& fold) const {
    const int slot = begin + position;
    const Index mine = first_slot + smaller(slot, in.per_atom - 1);
    const Real last_x = in.x[first_slot + in.per_atom - 1];
    const Real x = team.template load<Real, Access::streaming>(in.x + mine);
    Real em[4];
    load_components<4, N, Access::streaming>(team, in.em + mine * 4, em);
    const LaneMask padding = team.ballot(in.is_sorted && position < tile && slot < fold.used &&
                                         is_padding(x, last_x, em));
    if (padding != 0) fold.used = slot - team.lane() + first_lane(padding) + 1;
    if (position >= tile || slot >= fold.used) return;
    const Real n = fold.weight<Real>(slot);
    const Location<Real> at = in.table.grid.locate(x);
    const Pair low{{n * em[0], n * em[1]}};
    const Pair high{{n * em[2], n * em[3]}};
    team.scratch(pairs).store(base + 3 * position, location(at.offset, at.row));
    team.scratch(pairs).store(base + 3 * position + 1, low);
    team.scratch(pairs).store(base + 3 * position + 2, high);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void add_tile(const Team& team, int entry,
                                            const LaneChannels<Real, N, Packs>& channels,
                                            Sums& sums) const {
    const auto staged = team.scratch(pairs);
    const auto row_at = [&](int at) {
      return static_cast<int>(bit_cast<Word>(staged.load(at)[1]));
    };
    for (int next = row_at(entry); next != no_row;) {
      const int row = next;
      const auto coefficients = channels.load(team, in.table, row);
      DPTAB_NO_UNROLL
      do {
        const Real offset = staged.load(entry)[0];
        const Pair low = staged.load(entry + 1);
        const Pair high = staged.load(entry + 2);
        entry += 3;
        next = row_at(entry);
        const Pack<Real, 4> em{{low[0], low[1], high[0], high[1]}};
        add_slot(coefficients.packs, offset, em, sums);
      } while (next == row);
    }
  }
};

/// For rows of which each lane takes two packs.
template <class Real, int N>
struct SeAForwardByAtoms {
  // The waves of a large team start together and reach the same rows at about the same time.
  static constexpr int max_team_size = 512;

  AtomSums<Real, N, 2> atom_sums;
  Real* out;
  int passes;  ///< a wave that goes on to another atom does not wait for its team's slowest
  int atoms_ahead;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const SeAArrays<Real>& in = atom_sums.in;
    DPTAB_NO_UNROLL
    for (int pass = 0; pass < passes; ++pass) {
      const Index atom = (team.index() * passes + pass) * team.waves() + team.wave();
      if (atom >= in.atoms) return;
      if (atom + atoms_ahead < in.atoms) prefetch_slots(team, in, atom + atoms_ahead);
      const LaneChannels<Real, N, 2> channels{team.lane() * N, Team::wave_size * N, in.table.width};
      Pack<Real, N> sums[2][4] = {};
      atom_sums.take_atom(team, atom, team.wave() * atom_sums.pairs_per_atom, channels, sums);
      store_sums(team, out + atom * 4 * in.table.width, channels, sums);
    }
  }
};

template <int N, class Space, class Real>
void launch_se_a_forward_by_atoms(const Space& space, const char* label, int team_size,
                                  const SeAArrays<Real>& in, Real* out) {
  using Sums = AtomSums<Real, N, 2>;
  const int waves = team_size / SpaceTraits<Space>::wave_size;
  ScratchLayout scratch;
  const Sums sums{in, scratch.add<Pack<Real, 2>>(waves * Sums::pairs_per_atom)};
  // Only a large launch gets the largest teams. More passes would let their waves drift apart.
  const int passes = team_size == SeAForwardByAtoms<Real, N>::max_team_size ? 2 : 1;
  const SeAForwardByAtoms<Real, N> kernel{sums, out, passes,
                                          atoms_ahead(SpaceTraits<Space>::compute_units(space))};
  launch(space, label, {divide_up(in.atoms, waves * passes), team_size, scratch.bytes()}, kernel);
}

}  // namespace dptab::detail
