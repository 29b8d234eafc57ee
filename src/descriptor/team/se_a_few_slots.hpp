#pragma once

#include <dptab/core/launch.hpp>

#include "descriptor/team/se_a_runs.hpp"

namespace dptab::detail {

/// se_a forward for a launch so small that only latency counts: a lane per channel, no more slots
/// than lanes, no scratch, and several rows on their way at once.
template <class Real>
struct SeAForwardOfFewSlots {
  static constexpr int batch = 3;

  SeAArrays<Real> in;
  Real* out;
  int slices;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int wave = static_cast<int>(team.index()) * team.waves() + team.wave();
    const Index atom = wave / slices;
    if (atom >= in.atoms) return;
    const int wanted = wave % slices * Team::wave_size + team.lane();
    const int channel = smaller(wanted, in.table.width - 1);
    const Index mine = atom * in.per_atom + smaller(team.lane(), in.per_atom - 1);
    const Real x = in.x[mine];
    Pack<Real, 4> em;
    load_components<4, 1, Access::constant>(team, in.em + mine * 4, em.values);
    const Real last_x = team.shuffle(x, Team::wave_size - 1);
    const LaneMask padding = team.ballot(in.is_sorted && is_padding(x, last_x, em.values));
    const Fold fold{padding != 0 ? first_lane(padding) + 1 : in.per_atom, in.per_atom};
    DPTAB_UNROLL
    for (int c = 0; c < 4; ++c) em[c] *= fold.weight<Real>(team.lane());
    const Location<Real> at = in.table.grid.locate(x);

    Pack<Real, 1> sums[1][4] = {};
    DPTAB_NO_UNROLL
    for (int begin = 0; begin < fold.used; begin += batch) {
      RowPack<Real, 1> rows[batch][1];
      DPTAB_UNROLL
      for (int j = 0; j < batch; ++j) {
        rows[j][0].load(team, in.table, team.shuffle(at.row, begin + j), channel);
      }
      DPTAB_UNROLL
      for (int j = 0; j < batch; ++j) {
        const Real offset = team.shuffle(at.offset, begin + j);
        const Pack<Real, 4> components = team.shuffle(em, begin + j);
        if (begin + j < fold.used) add_slot(rows[j], offset, components, sums);
      }
    }
    if (wanted != channel) return;
    DPTAB_UNROLL
    for (int c = 0; c < 4; ++c) out[(atom * 4 + c) * in.table.width + channel] = sums[0][c][0];
  }
};

template <class Space, class Real>
void launch_se_a_forward_of_few_slots(const Space& space, const char* label, int team_size,
                                      const SeAArrays<Real>& in, Real* out) {
  constexpr int wave_size = SpaceTraits<Space>::wave_size;
  const SeAForwardOfFewSlots<Real> kernel{in, out, divide_up(in.table.width, wave_size)};
  const Index teams = divide_up(in.atoms * kernel.slices, team_size / wave_size);
  launch(space, label, {teams, team_size, 0}, kernel);
}

}  // namespace dptab::detail
