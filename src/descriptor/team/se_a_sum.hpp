#pragma once

#include <dptab/core/launch.hpp>

#include "descriptor/team/problem.hpp"
#include "descriptor/team/se_a_few_slots.hpp"
#include "descriptor/team/se_a_reduced.hpp"

namespace dptab::detail {

enum class SeASumKind {
  plain,  ///< forward with a basis of 4 and no `two_embed`
  forward,
  grad_grad,
};

/// A group of lanes sums one slice of one atom's channels, `Packs` packs a lane. Teams finish a
/// slice for all atoms before they start the next, so that its busy rows stay in the L1 cache.
template <class Real, SeASumKind Kind, int Basis, int N, int Packs>
struct SeASum {
  static constexpr bool plain = Kind == SeASumKind::plain;
  static constexpr bool tangent = Kind == SeASumKind::grad_grad;
  // The waves of a large team start together and reach the same rows at about the same time.
  static constexpr int max_team_size = Packs == 2 ? 512 : 256;
  static constexpr int min_teams_per_unit = plain && Packs == 1 ? 3 : 1;

  SeAArrays<Real> in;
  SeADerivativeArrays<const Real> direction;
  Real* out;
  int lanes;
  int teams_per_slice;
  int atoms_ahead;
  ScratchSlot<StagedLocation<Real>> locations;
  ScratchSlot<Pack<Real, 4>> weighted_em;  ///< only if `plain`

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int position = team.lane() & (lanes - 1);
    const int slice = static_cast<int>(team.index()) / teams_per_slice;
    const Index team_in_slice = team.index() - slice * teams_per_slice;
    const Index atom = team_in_slice * (team.size() / lanes) + team.rank() / lanes;
    const LaneChannels<Real, N, Packs> channels{(slice * Packs * lanes + position) * N, lanes * N,
                                                in.table.width};
    if (plain && lanes == Team::wave_size && atom + atoms_ahead < in.atoms) {
      prefetch_slots(team, in, atom + atoms_ahead);
    }
    SlotRuns<Real, Team> runs(team, in, atom, lanes, locations);
    Pack<Real, N> sums[Packs][Basis] = {};

    for (int begin = 0; team.ballot(begin < runs.fold.used) != 0; begin += lanes) {
      [[maybe_unused]] const Pack<Real, 4> mine = runs.template stage<Basis, N>(begin);
      if constexpr (plain) {
        const Real n = runs.fold.template weight<Real>(begin + position);
        team.scratch(weighted_em)
            .store(team.rank(), {{n * mine[0], n * mine[1], n * mine[2], n * mine[3]}});
      }
      team.wave_sync();
      const auto add = [&](int j, Real offset, const auto& rows) {
        if constexpr (plain) {
          add_slot(rows.packs, offset, team.scratch(weighted_em).load(team.rank() - position + j),
                   sums);
        } else {
          add_general(team, rows.packs[0], offset, runs.first_slot + begin + j, channels[0],
                      runs.fold.template weight<Real>(begin + j), sums[0]);
        }
      };
      runs.for_each([&](int row) { return channels.load(team, in.table, row); }, add);
      team.wave_sync();
    }

    if (atom < in.atoms) store_sums(team, out + atom * Basis * in.table.width, channels, sums);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void add_general(const Team& team, const RowPack<Real, N>& row,
                                               Real offset, Index slot, int channel, Real weight,
                                               Pack<Real, N> (&sums)[Basis]) const {
    const Index element = slot * in.table.width + channel;
    Pack<Real, N> value;
    Pack<Real, N> change{};
    DPTAB_UNROLL
    for (int i = 0; i < N; ++i) {
      const auto g = row[i].value_and_slope(offset);
      value[i] = weight * g.value;
      if constexpr (tangent) change[i] = weight * g.slope * direction.em_x[slot];
    }
    if (in.two_embed != nullptr) {
      const auto two = load_pack<N, Access::streaming>(team, in.two_embed + element);
      if constexpr (tangent) {
        const auto d_two = load_pack<N, Access::streaming>(team, direction.two_embed + element);
        DPTAB_UNROLL
        for (int i = 0; i < N; ++i) change[i] += change[i] * two[i] + value[i] * d_two[i];
      }
      DPTAB_UNROLL
      for (int i = 0; i < N; ++i) value[i] += value[i] * two[i];
    }
    DPTAB_UNROLL
    for (int c = 0; c < Basis; ++c) {
      add_scaled(sums[c], tangent ? change : value, in.em[slot * Basis + c]);
      if constexpr (tangent) add_scaled(sums[c], value, direction.em[slot * Basis + c]);
    }
  }
};

template <SeASumKind Kind, int Basis, int N, int Packs, class Space, class Real>
void launch_se_a_slices(const Space& space, const char* label, const LaunchParams& params,
                        const SeAArrays<Real>& in, const SeADerivativeArrays<const Real>& direction,
                        Real* out) {
  using Kernel = SeASum<Real, Kind, Basis, N, Packs>;
  const int lanes = params.lanes_per_item;
  const Index teams_per_slice = divide_up(in.atoms, params.team_size / lanes);
  ScratchLayout scratch;
  const Kernel kernel{in,
                      direction,
                      out,
                      lanes,
                      static_cast<int>(teams_per_slice),
                      atoms_ahead(SpaceTraits<Space>::compute_units(space)),
                      add_locations<Real>(scratch, params.team_size, lanes),
                      scratch.add<Pack<Real, 4>>(Kernel::plain ? params.team_size : 0)};
  const Index teams = teams_per_slice * divide_up(in.table.width / N, lanes * Packs);
  launch(space, label, {teams, params.team_size, scratch.bytes()}, kernel);
}

/// Forward with a basis of 4 and no `two_embed`.
template <int N, class Space, class Real>
void launch_plain_se_a_forward(const Space& space, const char* label, const LaunchParams& params,
                               const SeAArrays<Real>& in, const Reduction<Real>& reduction,
                               Real* out) {
  if (params.shape == Shape::contracted) {
    return launch_se_a_forward_reduced(space, label, params.team_size, in, reduction, out);
  }
  if (params.shape == Shape::channels) {
    return launch_se_a_forward_of_few_slots(space, label, params.team_size, in, out);
  }
  const SeADerivativeArrays<const Real> none;
  if (params.items_per_thread == 1) {
    return launch_se_a_slices<SeASumKind::plain, 4, N, 1>(space, label, params, in, none, out);
  }
  if constexpr (N > 1) {
    constexpr int wave = SpaceTraits<Space>::wave_size;
    const int packs = in.table.width / N;
    if (params.lanes_per_item == wave && packs > wave && packs <= 2 * wave) {
      return launch_se_a_forward_by_atoms<N>(space, label, params.team_size, in, out);
    }
  }
  launch_se_a_slices<SeASumKind::plain, 4, N, 2>(space, label, params, in, none, out);
}

/// se_a forward or, with `Tangent`, grad_grad.
template <bool Tangent, class Space, class Real>
void launch_se_a_sum(const Space& space, const char* label, const SeAArrays<Real>& in,
                     const Reduction<Real>& reduction,
                     const SeADerivativeArrays<const Real>& direction, Real* out,
                     const LaunchParams& wanted) {
  const auto run = [&](auto basis, auto n) {
    constexpr int Basis = decltype(basis)::value;
    constexpr int N = decltype(n)::value;
    const Problem problem =
        Tangent ? problem_of(Operation::se_a_grad_grad, in, N, 0)
                : problem_of(Operation::se_a_forward, in, N, reduction.functions.width);
    launch_as_chosen(space, label, problem, wanted, [&](const LaunchParams& params) {
      if constexpr (Basis == 4 && !Tangent) {
        if (in.two_embed == nullptr) {
          return launch_plain_se_a_forward<N>(space, label, params, in, reduction, out);
        }
      }
      constexpr SeASumKind kind = Tangent ? SeASumKind::grad_grad : SeASumKind::forward;
      launch_se_a_slices<kind, Basis, N, 1>(space, label, params, in, direction, out);
    });
  };
  with_basis_and_pack_size(in, run, out, direction.two_embed);
}

}  // namespace dptab::detail
