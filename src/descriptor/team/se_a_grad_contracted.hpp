#pragma once

// se_a grad as a matrix product. Each row that an atom uses is contracted with `dy` over the
// channels, which leaves a slot four scalar quintics and no sum across lanes.

#include <dptab/core/launch.hpp>

#include "descriptor/team/se_a_runs.hpp"
#include "descriptor/team/tile_product.hpp"

namespace dptab::detail {

/// One wave's work on an atom with a basis of 4 and at most 16 `Steps` channels.
///
/// Eight lanes read 16 channels of one run's row. As two rows of the tile they hold eight channels
/// each, so the tile's columns are the four components of `dy` for the one half and for the other.
template <class Real, int Steps>
struct RunContraction {
  using Pair = Pack<Real, 2>;
  using Weights = Pack<double, 2>[Steps];
  static constexpr int lanes_per_run = 8;
  static constexpr int channels_per_step = 2 * lanes_per_run;
  /// Six coefficients of two pairs of components, and a gap that keeps runs in different banks.
  static constexpr int pairs_per_run = 13;

  SeAArrays<Real> in;
  SeADerivativeArrays<Real> dy_d;
  ScratchSlot<int> run_rows;     ///< one per lane
  ScratchSlot<Pair> contracted;  ///< per eight lanes

  RunContraction(const SeAArrays<Real>& inputs, const SeADerivativeArrays<Real>& results,
                 int team_size, ScratchLayout& scratch)
      : in(inputs),
        dy_d(results),
        run_rows(scratch.add<int>(team_size)),
        contracted(scratch.add<Pair>(team_size / lanes_per_run * pairs_per_run)) {}

  /// `dy(component, channel)` gives an even channel below the width and the next.
  template <class Team, class Dy>
  KOKKOS_FORCEINLINE_FUNCTION void take_atom(const Team& team, Index atom, const Dy& dy) const {
    const int column = tile_column(team);
    Weights weights = {};
    DPTAB_UNROLL
    for (int s = 0; s < Steps; ++s) {
      const int channel = s * channels_per_step + column / 4 * 8 + team.lane() % 4 * 2;
      if (channel >= in.table.width) continue;
      const Pair pair = dy(column % 4, channel);
      weights[s][0] = pair[0];
      weights[s][1] = pair[1];
    }

    const Index first_slot = atom * in.per_atom;
    Fold fold{in.per_atom, in.per_atom};
    DPTAB_NO_UNROLL
    for (int begin = 0; begin < fold.used; begin += Team::wave_size) {
      const int slot = begin + team.lane();
      const Index mine = first_slot + smaller(slot, in.per_atom - 1);
      const Real x = team.template load<Real, Access::streaming>(in.x + mine);
      const Real last_x = in.x[first_slot + in.per_atom - 1];
      Real em[4];
      load_components<4, pack_size<Real>, Access::streaming>(team, in.em + mine * 4, em);
      const LaneMask padding = team.ballot(in.is_sorted && is_padding(x, last_x, em));
      if (padding != 0) fold.used = begin + first_lane(padding) + 1;
      const Location<Real> at = in.table.grid.locate(x);
      Real d_x = at.offset;
      differentiate(team, weights, slot < fold.used, at.row, d_x, em);
      if (slot < fold.used) write(team, first_slot + slot, fold.weight<Real>(slot), d_x, em);
    }
    clear_folded_tail(in, dy_d, atom, fold, team.lane(), Team::wave_size);
  }

  /// Replaces the offset and the components of each active lane's slot by their derivatives.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void differentiate(const Team& team, const Weights& weights,
                                                 bool active, int row, Real& x,
                                                 Real (&em)[4]) const {
    constexpr int runs_at_once = Team::wave_size / lanes_per_run;
    const int wave_start = team.rank() - team.lane();
    const bool starts_run = (team.shuffle_up(row, 1) != row || team.lane() == 0) && active;
    const LaneMask starts = team.ballot(starts_run);
    const int runs = count_lanes(starts);
    const int run = count_lanes(lanes_below(starts, team.lane())) - (starts_run ? 0 : 1);
    if (starts_run) team.scratch(run_rows).store(wave_start + run, row);
    team.wave_sync();
    DPTAB_NO_UNROLL
    for (int first = 0; first < runs; first += runs_at_once) {
      const int taken = smaller(first + team.lane() / lanes_per_run, runs - 1);
      contract(team, weights, team.scratch(run_rows).load(wave_start + taken));
      team.wave_sync();
      if (active && run >= first && run < first + runs_at_once) {
        evaluate(team, (wave_start / lanes_per_run + run - first) * pairs_per_run, x, em);
      }
      team.wave_sync();
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void contract(const Team& team, const Weights& weights,
                                            int row) const {
    const int position = team.lane() % lanes_per_run;
    const bool odd = position >= 4;
    const int first = team.rank() / lanes_per_run * pairs_per_run + (odd ? 2 : 0) + position % 2;
    const Real* even_plane = in.table.row(row) + 2 * position;
    // Only narrow rows leave the registers to load all planes at once.
    DPTAB_UNROLL_BY(Steps < 4 ? 3 : 1)
    for (int k = 0; k < 3; ++k, even_plane += 2 * in.table.stride) {
      const Real* odd_plane = even_plane + in.table.stride;
      // What lies beyond the width is finite, and has the weight 0.
      Pair even_pairs[Steps];
      Pair odd_pairs[Steps];
      DPTAB_UNROLL
      for (int s = 0; s < Steps; ++s) {
        even_pairs[s] = load_pack<2, Access::constant>(team, even_plane + s * channels_per_step);
        odd_pairs[s] = load_pack<2, Access::constant>(team, odd_plane + s * channels_per_step);
      }
      Pack<double, 4> sums{};
      DPTAB_UNROLL
      for (int i = 0; i < 2 * Steps; ++i) {
        const Pack<double, 2> planes{{even_pairs[i / 2][i % 2], odd_pairs[i / 2][i % 2]}};
        multiply_add_tile(team, planes, weights[i / 2][i % 2], sums);
      }
      // Lanes 0 and 1 have the sums over one half of the channels, lanes 6 and 7 over the other.
      // The former finish the even coefficient, the latter the odd one.
      Pair total;
      DPTAB_UNROLL
      for (int c = 0; c < 2; ++c) {
        const auto kept = static_cast<Real>(odd ? sums[2 + c] : sums[c]);
        const auto given = static_cast<Real>(odd ? sums[c] : sums[2 + c]);
        total[c] = kept + team.shuffle_xor(given, 6);
      }
      if (position < 2 || position >= 6) team.scratch(contracted).store(first + 4 * k, total);
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void evaluate(const Team& team, int first, Real& x,
                                            Real (&em)[4]) const {
    Real d_x = 0;
    DPTAB_UNROLL
    for (int pair = 0; pair < 2; ++pair) {
      RowPack<Real, 2> row;
      DPTAB_UNROLL
      for (int k = 0; k < 6; ++k) row.a[k] = team.scratch(contracted).load(first + 2 * k + pair);
      DPTAB_UNROLL
      for (int c = 0; c < 2; ++c) {
        const ValueAndSlope<Real> g = row[c].value_and_slope(x);
        d_x += g.slope * em[2 * pair + c];
        em[2 * pair + c] = g.value;
      }
    }
    x = d_x;
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void write(const Team& team, Index slot, Real weight, Real d_x,
                                         const Real (&d_em)[4]) const {
    team.template store<Real, Access::streaming>(dy_d.em_x + slot, weight * d_x);
    DPTAB_UNROLL
    for (int c = 0; c < 4; c += pack_size<Real>) {
      Pack<Real, pack_size<Real>> pack;
      DPTAB_UNROLL
      for (int i = 0; i < pack_size<Real>; ++i) pack[i] = weight * d_em[c + i];
      store_pack<Access::streaming>(team, dy_d.em + slot * 4 + c, pack);
    }
  }
};

/// A wave per atom.
template <class Real, int Steps>
struct SeAGradContracted {
  static constexpr int max_team_size = 128;
  static constexpr int min_teams_per_unit = gpu_has_matrix_unit ? 4 : 1;

  RunContraction<Real, Steps> contraction;
  const Real* dy;
  int atoms_ahead;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const SeAArrays<Real>& in = contraction.in;
    const int width = in.table.width;
    const Index atom = team.index() * team.waves() + team.wave();
    if (atom >= in.atoms) return;
    const Index ahead = atom + atoms_ahead;
    if (ahead < in.atoms) {
      prefetch_slots(team, in, ahead);
      prefetch_with_wave(team, dy + ahead * 4 * width, 4 * width);
    }
    contraction.take_atom(team, atom, [&](int component, int channel) {
      return load_pack<2, Access::streaming>(team, dy + (atom * 4 + component) * width + channel);
    });
  }
};

template <class Space, class Real>
void launch_se_a_grad_contracted(const Space& space, const char* label, int team_size,
                                 const SeAArrays<Real>& in, const Real* dy,
                                 const SeADerivativeArrays<Real>& dy_d) {
  const auto run = [&](auto steps) {
    constexpr int Steps = decltype(steps)::value;
    ScratchLayout scratch;
    const RunContraction<Real, Steps> contraction(in, dy_d, team_size, scratch);
    const SeAGradContracted<Real, Steps> kernel{
        contraction, dy, atoms_ahead(SpaceTraits<Space>::compute_units(space)) / 2};
    const Index teams = divide_up(in.atoms, team_size / SpaceTraits<Space>::wave_size);
    launch(space, label, {teams, team_size, scratch.bytes()}, kernel);
  };
  in.table.width <= 112 ? run(Int<7>{}) : run(Int<8>{});
}

}  // namespace dptab::detail
