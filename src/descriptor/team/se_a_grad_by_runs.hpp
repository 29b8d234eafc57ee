#pragma once

#include <dptab/core/launch.hpp>

#include "descriptor/team/se_a_runs.hpp"

namespace dptab::detail {

/// se_a grad for a basis of 4 without `two_embed`, where a wave can keep an atom's `dy` and a whole
/// row in registers, `Packs` packs a lane.
///
/// Each lane keeps the components in an order of its own, c ^ (lane % 4), so that two rounds of
/// shuffles need no selects. A third leaves one value per lane, and the rest of the reduction goes
/// through scratch, for a batch of slots at once.
template <class Real, int N, int Packs>
struct SeAGradByRuns {
  static constexpr int min_teams_per_unit = Packs == 1 ? 3 : 2;
  static constexpr int batch = 8;

  SeAArrays<Real> in;
  const Real* dy;
  SeADerivativeArrays<Real> dy_d;
  int atoms_ahead;
  ScratchSlot<StagedLocation<Real>> locations;
  ScratchSlot<Real> staged_em;     ///< per wave: (4, padded)
  ScratchSlot<Real> partial_sums;  ///< per wave: (batch, padded)

  /// A value for each lane, and a gap that keeps the rows in different banks.
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int padded(int wave_size) { return wave_size + 4; }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    constexpr int wave_size = Team::wave_size;
    constexpr int stride = padded(wave_size);
    const int wave = uniform_wave(team);
    const Index atom = team.index() * team.waves() + wave;
    if (atom >= in.atoms) return;
    const Index ahead = atom + atoms_ahead;
    // With one pack a lane, enough waves run at once to hide the wait.
    if (Packs > 1 && ahead < in.atoms) {
      prefetch_slots(team, in, ahead);
      prefetch_with_wave(team, dy + ahead * 4 * in.table.width, 4 * in.table.width);
    }
    const int order = team.lane() % 4;
    const LaneChannels<Real, N, Packs> channels{team.lane() * N, wave_size * N, in.table.width};
    Pack<Real, N> weights[Packs][4] = {};
    DPTAB_UNROLL
    for (int p = 0; p < Packs; ++p) {
      if (!channels.has(p)) continue;
      DPTAB_UNROLL
      for (int c = 0; c < 4; ++c) {
        weights[p][c] = load_pack<N, Access::streaming>(
            team, dy + (atom * 4 + (c ^ order)) * in.table.width + channels[p]);
      }
    }

    const auto em = team.scratch(staged_em);
    const int em_base = wave * 4 * stride;
    const int partial_base = wave * batch * stride + team.lane();
    SlotRuns<Real, Team> runs(team, in, atom, wave_size, locations);
    for (int begin = 0; begin < runs.fold.used; begin += wave_size) {
      const Pack<Real, 4> mine = runs.template stage<4, N>(begin);
      DPTAB_UNROLL
      for (int c = 0; c < 4; ++c) em.store(em_base + c * stride + team.lane(), mine[c]);
      team.wave_sync();
      const int count = smaller(wave_size, runs.fold.used - begin);
      const auto add = [&](int j, Real offset, const auto& rows) {
        Real values[4];
        Real slopes[4];
        dot(rows.packs, offset, weights, values, slopes);
        const Real value = sum_over_four_lanes(team, values);
        const Real slope = sum_over_four_lanes(team, slopes);
        const bool keeps_slope = (team.lane() & 4) != 0;
        const Real kept =
            (keeps_slope ? slope : value) + team.shuffle_xor(keeps_slope ? value : slope, 4);
        team.scratch(partial_sums).store(partial_base + (j & (batch - 1)) * stride, kept);
        if ((j & (batch - 1)) == batch - 1 || j + 1 == count) {
          write_batch(team, wave, runs.first_slot, runs.fold, begin + (j & -batch));
        }
      };
      runs.for_each([&](int row) { return channels.load(team, in.table, row); }, add);
    }
    clear_folded_tail(in, dy_d, atom, runs.fold, team.lane(), wave_size);
  }

  /// The sums of G dy and of G' dy over the lane's channels.
  KOKKOS_FORCEINLINE_FUNCTION static void dot(const RowPack<Real, N> (&rows)[Packs], Real offset,
                                              const Pack<Real, N> (&weights)[Packs][4],
                                              Real (&values)[4], Real (&slopes)[4]) {
    DPTAB_UNROLL
    for (int i = 0; i < Packs * N; ++i) {
      const auto g = rows[i / N][i % N].value_and_slope(offset);
      DPTAB_UNROLL
      for (int c = 0; c < 4; ++c) {
        const Real weight = weights[i / N][c][i % N];
        values[c] = i == 0 ? g.value * weight : values[c] + g.value * weight;
        slopes[c] = i == 0 ? g.slope * weight : slopes[c] + g.slope * weight;
      }
    }
  }

  /// Component `lane % 4` of the sums of four neighbouring lanes.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION static Real sum_over_four_lanes(const Team& team,
                                                              const Real (&sums)[4]) {
    const Real other_pair = sums[2] + team.shuffle_xor(sums[3], 1);
    const Real own_pair = sums[0] + team.shuffle_xor(sums[1], 1);
    return own_pair + team.shuffle_xor(other_pair, 2);
  }

  /// Four lanes finish each slot of the batch that starts at `first`.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void write_batch(const Team& team, int wave, Index first_slot,
                                               const Fold& fold, int first) const {
    team.wave_sync();
    const int component = team.lane() % 4;
    const int slot = first + team.lane() / 4;
    const bool active = team.lane() < 4 * batch && slot < fold.used;
    Real d_em = 0;
    Real d_x = 0;
    if (active) {
      constexpr int stride = padded(Team::wave_size);
      const int row = (wave * batch + team.lane() / 4) * stride + component;
      DPTAB_UNROLL
      for (int lane = 0; lane < Team::wave_size; lane += 8) {
        d_em += team.scratch(partial_sums).load(row + lane);
        d_x += team.scratch(partial_sums).load(row + lane + 4);
      }
      d_x *= team.scratch(staged_em).load((wave * 4 + component) * stride +
                                          (slot & (Team::wave_size - 1)));
    }
    d_x = wave_reduce(team, d_x, Sum{}, 4);
    if (active) {
      const Real n = fold.weight<Real>(slot);
      team.template store<Real, Access::streaming>(dy_d.em + (first_slot + slot) * 4 + component,
                                                   n * d_em);
      if (component == 0) {
        team.template store<Real, Access::streaming>(dy_d.em_x + first_slot + slot, n * d_x);
      }
    }
    team.wave_sync();
  }
};

template <int N, int Packs, class Space, class Real>
void launch_se_a_grad_by_runs(const Space& space, const char* label, const SeAArrays<Real>& in,
                              const Real* dy, const SeADerivativeArrays<Real>& dy_d,
                              int team_size) {
  using Kernel = SeAGradByRuns<Real, N, Packs>;
  constexpr int wave_size = SpaceTraits<Space>::wave_size;
  const int waves = team_size / wave_size;
  const int per_row = waves * Kernel::padded(wave_size);
  ScratchLayout scratch;
  const Kernel kernel{in,
                      dy,
                      dy_d,
                      atoms_ahead(SpaceTraits<Space>::compute_units(space)),
                      add_locations<Real>(scratch, team_size, wave_size),
                      scratch.add<Real>(4 * per_row),
                      scratch.add<Real>(Kernel::batch * per_row)};
  launch(space, label, {divide_up(in.atoms, waves), team_size, scratch.bytes()}, kernel);
}

}  // namespace dptab::detail
