#pragma once

#include "descriptor/team/se_a_grad_by_runs.hpp"
#include "descriptor/team/se_a_reduced.hpp"
#include "descriptor/team/tiled_grad.hpp"

namespace dptab::detail {

/// The arithmetic of se_a grad, which both of its shapes share.
template <class Real, int Basis, int N, bool MayHaveTwoEmbed>
struct SeAGradient {
  SeAArrays<Real> in;
  const Real* dy;
  SeADerivativeArrays<Real> dy_d;

  /// Several turns at once share each load of `dy`.
  template <class Team, int Turns>
  KOKKOS_FORCEINLINE_FUNCTION void take_turns(const Team& team, Index atom, const Fold& fold,
                                              const Turn<Real> (&turns)[Turns],
                                              const LaneGroup& group) const {
    const int width = in.table.width;
    const Index first_slot = atom * in.per_atom;
    Real em[Turns][Basis];
    Real d_em[Turns][Basis] = {};
    Real d_x[Turns] = {};
    DPTAB_UNROLL
    for (int t = 0; t < Turns; ++t) {
      load_components<Basis, N, Access::constant>(
          team, in.em + (first_slot + turns[t].slot) * Basis, em[t]);
    }

    DPTAB_NO_UNROLL
    for (int channel = group.position * N; channel < width; channel += group.lanes * N) {
      Pack<Real, N> weights[Basis];
      DPTAB_UNROLL
      for (int c = 0; c < Basis; ++c) {
        weights[c] =
            load_pack<N, Access::constant>(team, dy + (atom * Basis + c) * width + channel);
      }
      DPTAB_UNROLL
      for (int t = 0; t < Turns; ++t) {
        add_channels(team, turns[t], fold, (first_slot + turns[t].slot) * width + channel, channel,
                     em[t], weights, d_em[t], d_x[t]);
      }
    }

    DPTAB_UNROLL
    for (int t = 0; t < Turns; ++t) {
      const Index slot = first_slot + turns[t].slot;
      const Real n = fold.weight<Real>(turns[t].slot);
      const bool writes = turns[t].active && group.position == 0;
      const Real total = n * wave_reduce(team, d_x[t], Sum{}, group.lanes);
      if (writes) team.template store<Real, Access::streaming>(dy_d.em_x + slot, total);
      DPTAB_UNROLL
      for (int c = 0; c < Basis; c += N) {
        Pack<Real, N> totals;
        DPTAB_UNROLL
        for (int i = 0; i < N; ++i) {
          totals[i] = n * wave_reduce(team, d_em[t][c + i], Sum{}, group.lanes);
        }
        if (writes) store_pack<Access::streaming>(team, dy_d.em + slot * Basis + c, totals);
      }
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void add_channels(const Team& team, const Turn<Real>& turn,
                                                const Fold& fold, Index element, int channel,
                                                const Real (&em)[Basis],
                                                const Pack<Real, N> (&weights)[Basis],
                                                Real (&d_em)[Basis], Real& d_x) const {
    RowPack<Real, N> row;
    row.load(team, in.table, turn.at.row, channel);
    const bool has_two = MayHaveTwoEmbed && in.two_embed != nullptr;
    Pack<Real, N> two{};
    Pack<Real, N> d_two{};
    if (has_two) two = load_pack<N, Access::streaming>(team, in.two_embed + element);
    DPTAB_UNROLL
    for (int i = 0; i < N; ++i) {
      auto g = row[i].value_and_slope(turn.at.offset);
      Real s = em[0] * weights[0][i];
      DPTAB_UNROLL
      for (int c = 1; c < Basis; ++c) s += em[c] * weights[c][i];
      if (has_two) {
        d_two[i] = fold.weight<Real>(turn.slot) * g.value * s;
        g = {g.value + g.value * two[i], g.slope + g.slope * two[i]};
      }
      d_x += g.slope * s;
      DPTAB_UNROLL
      for (int c = 0; c < Basis; ++c) d_em[c] += g.value * weights[c][i];
    }
    if (has_two && turn.active)
      store_pack<Access::streaming>(team, dy_d.two_embed + element, d_two);
  }

  /// One fold for the whole atom, however many waves share it.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Fold fold_with_team(const Team& team, Index atom,
                                                  const ReduceSlot<int>& slot) const {
    Fold fold{in.per_atom, in.per_atom};
    if (!in.is_sorted) return fold;
    const Index first_slot = atom * in.per_atom;
    const Real last_x = in.x[first_slot + in.per_atom - 1];
    for (int j = team.rank(); j < fold.used; j += team.size()) {
      if (in.starts_padding(first_slot + j, last_x)) fold.used = j + 1;
    }
    fold.used = -team_reduce(team, slot, -fold.used, Max{});
    clear_folded_tail(in, dy_d, atom, fold, team.rank(), team.size());
    return fold;
  }
};

/// se_a grad with a wave per atom: each group of lanes takes `Turns` neighbours at a time.
template <class Real, class Gradient, int Turns>
struct SeAGradInWaves {
  static constexpr int min_teams_per_unit = Turns == 1 ? 1 : 2;
  Gradient gradient;
  int lanes;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const SeAArrays<Real>& in = gradient.in;
    const Index atom = team.index() * team.waves() + team.wave();
    if (atom >= in.atoms) return;
    const Index first_slot = atom * in.per_atom;
    const Real last_x = in.x[first_slot + in.per_atom - 1];
    const LaneGroup group{team.lane() & (lanes - 1), lanes};
    const int groups = Team::wave_size / lanes;
    const int group_index = team.lane() / lanes;

    Fold fold{in.per_atom, in.per_atom};
    for (int begin = 0; begin < fold.used; begin += Team::wave_size) {
      const Index mine = first_slot + smaller(begin + team.lane(), in.per_atom - 1);
      const Location<Real> located = in.table.grid.locate(in.x[mine]);
      const LaneMask padding = team.ballot(in.is_sorted && in.starts_padding(mine, last_x));
      if (padding != 0) fold.used = begin + first_lane(padding) + 1;
      const int count = smaller(int{Team::wave_size}, fold.used - begin);
      for (int done = 0; done < count; done += groups * Turns) {
        Turn<Real> turns[Turns];
        DPTAB_UNROLL
        for (int t = 0; t < Turns; ++t) {
          const int wanted = done + t * groups + group_index;
          const int lane = smaller(wanted, count - 1);
          turns[t] = {location_from(team, located, lane), begin + lane, wanted < count};
        }
        gradient.take_turns(team, atom, fold, turns, group);
      }
    }
    clear_folded_tail(in, gradient.dy_d, atom, fold, team.lane(), Team::wave_size);
  }
};

template <int Basis, int N, class Space, class Real>
void launch_se_a_grad_as(const Space& space, const char* label, const SeAArrays<Real>& in,
                         const Reduction<Real>& reduction, const Real* dy,
                         const SeADerivativeArrays<Real>& dy_d, const LaunchParams& params) {
  using General = SeAGradient<Real, Basis, N, true>;
  constexpr int wave_size = SpaceTraits<Space>::wave_size;
  const int lanes = params.lanes_per_item;
  const int team_size = params.team_size;
  if (in.per_atom == 0) return;
  if (params.shape == Shape::tiled) {
    return launch_tiled_grad<Real>(space, label, General{in, dy, dy_d}, params);
  }
  const TeamGrid grid{divide_up(in.atoms, team_size / wave_size), team_size, 0};
  if constexpr (N > 1) {
    if (params.shape == Shape::contracted) {
      return reduction.functions.width > 0
                 ? launch_se_a_grad_reduced(space, label, team_size, in, reduction, dy, dy_d)
                 : launch_se_a_grad_contracted(space, label, team_size, in, dy, dy_d);
    }
    const bool plain = in.two_embed == nullptr;
    const int packs = in.table.width / N;
    if (plain && lanes == wave_size && packs <= 2 * lanes) {
      const auto by_runs = packs <= lanes ? launch_se_a_grad_by_runs<N, 1, Space, Real>
                                          : launch_se_a_grad_by_runs<N, 2, Space, Real>;
      return by_runs(space, label, in, dy, dy_d, team_size);
    }
    using Plain = SeAGradient<Real, Basis, N, false>;
    if (plain) {
      return launch(space, label, grid, SeAGradInWaves<Real, Plain, 2>{{in, dy, dy_d}, lanes});
    }
  }
  launch(space, label, grid, SeAGradInWaves<Real, General, 1>{{in, dy, dy_d}, lanes});
}

template <class Space, class Real>
void launch_se_a_grad(const Space& space, const char* label, const SeAArrays<Real>& in,
                      const Reduction<Real>& reduction, const Real* dy,
                      const SeADerivativeArrays<Real>& dy_d, const LaunchParams& wanted) {
  const auto run = [&](auto basis, auto n) {
    constexpr int Basis = decltype(basis)::value;
    constexpr int N = decltype(n)::value;
    const Problem problem = problem_of(Operation::se_a_grad, in, N, reduction.functions.width);
    launch_as_chosen(space, label, problem, wanted, [&](const LaunchParams& params) {
      launch_se_a_grad_as<Basis, N>(space, label, in, reduction, dy, dy_d, params);
    });
  };
  with_basis_and_pack_size(in, run, dy, dy_d.em, dy_d.two_embed);
}

}  // namespace dptab::detail
