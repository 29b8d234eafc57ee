#pragma once

#include "potential/descriptors/attention/atom_tiles.hpp"

namespace dptab::potential::detail {

/// A team takes one centre after the other through the layers, in the order of `Pass`. The squads
/// share an atom's rows: all `prepare` theirs, and then all `attend`.
template <class Pass, class Real, int Tiles, int Results>
struct TileKernel {
  static constexpr int max_team_size = TileTeams<Real>::most_threads;
  static constexpr int min_teams_per_unit = TileTeams<Real>::per_unit;
  TileWork<Real> work;
  ScratchSlot<int> taken;
  int first_layer;
  int end_layer;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const int first = same_in_squad(team, team.rank() / squad_size * tile_rows);
    const int stride = team.size() / squad_size * tile_rows;
    for (Index centre = team.index(); centre < work.rows.centres; centre = next(team)) {
      const AtomRows<Real> rows = work.rows.of(centre);
      const int end = round_up(rows.count, row_block);
      for (int step = 0; first_layer + step < end_layer; ++step) {
        const int layer = Pass::reversed ? end_layer - 1 - step : first_layer + step;
        const TileLayer<Real>& weights =
            Tiles == Results ? work.layers[layer]
                             : work.reduced[work.chunk.type(centre) % work.reduced_count];
        for (int row = first; row < end; row += stride)
          Pass::prepare(
              AtomTiles<Team, Real, Tiles, Results>(team, work, rows, layer, weights, row));
        team.barrier();
        for (int row = first; row < end; row += stride)
          Pass::attend(
              AtomTiles<Team, Real, Tiles, Results>(team, work, rows, layer, weights, row));
        team.barrier();
      }
    }
  }

  /// Atoms differ in their rows, so whichever team is free takes the next one.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Index next(const Team& team) const {
    int* counter = work.rows.taken + (Pass::reversed ? 2 : 0) + (Tiles == Results ? 0 : 1);
    if (team.rank() == 0) team.scratch(taken).store(0, team.fetch_add(counter, 1));
    team.barrier();
    return team.count() + same_in_squad(team, team.scratch(taken).load(0));
  }

  /// Shows the compiler that a wave stays together, and can share its registers for addresses.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION static int same_in_squad(const Team& team, int value) {
    return Team::wave_size == squad_size ? team.shuffle(value, 0) : value;
  }
};

}  // namespace dptab::potential::detail
