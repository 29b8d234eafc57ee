#pragma once

#include <dptab/core/launch.hpp>

#include "descriptor/launch_choice.hpp"
#include "descriptor/team/se_a_components.hpp"

namespace dptab::detail {

/// se_a forward or, with `Tangent`, grad_grad. A group of lanes sums one slice of one atom's
/// channels. Teams finish a slice for all atoms before they start the next, so that the slice's
/// busy rows stay in the L1 cache.
template <class Real, int Basis, int N, bool Tangent>
struct SeASum {
  static constexpr bool stages_em = Basis == 4 && !Tangent;
  static constexpr int max_team_size = stages_em ? 512 : 256;
  static constexpr int min_teams_per_unit = 1;
  struct alignas(2 * sizeof(Real)) StagedLocation : Location<Real> {};

  SeAArrays<Real> in;
  SeADerivativeArrays<const Real> direction;
  Real* out;
  int lanes;
  int teams_per_slice;
  ScratchSlot<StagedLocation> locations;
  ScratchSlot<Pack<Real, 4>> weighted_em;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int position = team.lane() & (lanes - 1);
    const int leader = team.rank() - position;
    const int slice = static_cast<int>(team.index()) / teams_per_slice;
    const Index team_in_slice = team.index() - slice * teams_per_slice;
    const Index atom = team_in_slice * (team.size() / lanes) + team.rank() / lanes;
    const int channel = (slice * lanes + position) * N;
    const bool has_channel = atom < in.atoms && channel < in.table.width;
    const Index first_slot = atom * in.per_atom;

    Fold fold{atom < in.atoms ? in.per_atom : 0, in.per_atom};
    const Real last_x = fold.used > 0 ? in.x[first_slot + fold.used - 1] : Real(0);
    Pack<Real, N> sums[Basis] = {};
    HeldRow<Real, N> row;
    for (int begin = 0; team.ballot(begin < fold.used) != 0; begin += lanes) {
      stage(team, first_slot, begin, position, last_x, fold);
      team.wave_sync();
      const int count = has_channel ? smaller(lanes, fold.used - begin) : 0;
      for (int j = 0; j < count; ++j) {
        const StagedLocation at = team.scratch(locations).load(leader + j);
        row.hold(team, in.table, at.row, channel);
        add(team, row, at.offset, first_slot + begin + j, channel, leader + j,
            fold.weight<Real>(begin + j), sums);
      }
      team.wave_sync();
    }
    if (!has_channel) return;
    DPTAB_UNROLL
    for (int c = 0; c < Basis; ++c) {
      store_pack<Access::streaming>(team, out + (atom * Basis + c) * in.table.width + channel,
                                    sums[c]);
    }
  }

  /// Each lane locates one slot, and the group learns whether the padding starts among them.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void stage(const Team& team, Index first_slot, int begin,
                                         int position, Real last_x, Fold& fold) const {
    const int slot = begin + position;
    const bool active = slot < fold.used;
    Real em[4] = {};
    bool padding = false;
    if (active) {
      const Real x = team.template load<Real, Access::streaming>(in.x + first_slot + slot);
      load_components<4, N, Access::streaming>(team, in.em + (first_slot + slot) * Basis, 0, em);
      padding = in.is_sorted && x == last_x && em[1] == 0 && em[2] == 0 && em[3] == 0;
      team.scratch(locations).store(team.rank(), {in.table.grid.locate(x)});
    }
    const LaneMask from_leader = team.ballot(padding) >> (team.lane() - position);
    if (from_leader != 0 && first_lane(from_leader) < lanes) {
      fold.used = begin + first_lane(from_leader) + 1;
    }
    if constexpr (stages_em) {
      const Real n = fold.weight<Real>(slot);
      team.scratch(weighted_em).store(team.rank(), {{n * em[0], n * em[1], n * em[2], n * em[3]}});
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Team& team, const RowPack<Real, N>& row, Real offset,
                                       Index slot, int channel, [[maybe_unused]] int staged,
                                       [[maybe_unused]] Real weight,
                                       Pack<Real, N> (&sums)[Basis]) const {
    const Index element = slot * in.table.width + channel;
    Pack<Real, N> value;
    [[maybe_unused]] Pack<Real, N> change;
    DPTAB_UNROLL
    for (int i = 0; i < N; ++i) {
      if constexpr (Tangent) {
        const auto g = row[i].value_and_slope(offset);
        value[i] = weight * g.value;
        change[i] = weight * g.slope * direction.em_x[slot];
      } else {
        value[i] = stages_em ? row[i].value(offset) : weight * row[i].value(offset);
      }
    }
    if (in.two_embed != nullptr) {
      const auto two = load_pack<N, Access::streaming>(team, in.two_embed + element);
      if constexpr (Tangent) {
        const auto d_two = load_pack<N, Access::streaming>(team, direction.two_embed + element);
        DPTAB_UNROLL
        for (int i = 0; i < N; ++i) change[i] += change[i] * two[i] + value[i] * d_two[i];
      }
      DPTAB_UNROLL
      for (int i = 0; i < N; ++i) value[i] += value[i] * two[i];
    }

    if constexpr (stages_em) {
      const Pack<Real, 4> em = team.scratch(weighted_em).load(staged);
      DPTAB_UNROLL
      for (int c = 0; c < Basis; ++c) add_scaled(sums[c], value, em[c]);
    } else {
      DPTAB_UNROLL
      for (int c = 0; c < Basis; ++c) {
        add_scaled(sums[c], Tangent ? change : value, in.em[slot * Basis + c]);
        if constexpr (Tangent) add_scaled(sums[c], value, direction.em[slot * Basis + c]);
      }
    }
  }
};

template <bool Tangent, class Space, class Real>
void launch_se_a_sum(const Space& space, const char* label, const SeAArrays<Real>& in,
                     const SeADerivativeArrays<const Real>& direction, Real* out,
                     const LaunchParams& wanted) {
  const auto run = [&](auto basis, auto n) {
    using Kernel = SeASum<Real, decltype(basis)::value, decltype(n)::value, Tangent>;
    const Problem problem = problem_of(space, label, in, n);
    const LaunchParams params = choose_se_a_sum(problem, wanted);
    const Index teams_per_slice = divide_up(in.atoms, params.team_size / params.lanes_per_item);
    ScratchLayout scratch;
    const Kernel kernel{in,
                        direction,
                        out,
                        params.lanes_per_item,
                        static_cast<int>(teams_per_slice),
                        scratch.add<typename Kernel::StagedLocation>(params.team_size),
                        scratch.add<Pack<Real, 4>>(Kernel::stages_em ? params.team_size : 0)};
    const Index teams = teams_per_slice * divide_up(problem.packs, params.lanes_per_item);
    launch(space, label, {teams, params.team_size, scratch.bytes()}, kernel);
  };
  with_basis_and_pack_size(in, run, out, direction.two_embed);
}

}  // namespace dptab::detail
