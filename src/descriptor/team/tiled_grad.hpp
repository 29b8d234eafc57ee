#pragma once

#include <dptab/core/launch.hpp>

#include "descriptor/team/problem.hpp"
#include "descriptor/team/row_pack.hpp"

namespace dptab::detail {

/// The lanes of a wave that share one neighbour.
struct LaneGroup {
  int position;
  int lanes;
};

/// One neighbour's turn. An inactive one repeats an active neighbour and writes nothing.
template <class Real>
struct Turn {
  Location<Real> at;
  int slot;
  bool active;
};

/// The base of a gradient in which every slot counts.
template <class Real>
struct Unfolded {
  Lookups<Real> in;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Fold fold_with_team(const Team& /*team*/, Index /*atom*/,
                                                  const ReduceSlot<int>& /*slot*/) const {
    return {in.per_atom, in.per_atom};
  }
};

/// The gradient of any descriptor with a team per atom. The team locates a tile of neighbours
/// together; then each group of lanes takes a neighbour at a time. Every loop that holds a barrier
/// or a wave-wide operation has the same trip count in all waves, whatever the neighbour count.
template <class Real, class Gradient>
struct TiledGrad {
  Gradient gradient;
  int lanes;
  ScratchSlot<Location<Real>> locations;
  ReduceSlot<int> fold_slot;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const auto& in = gradient.in;
    const Index atom = team.index();
    const Fold fold = gradient.fold_with_team(team, atom, fold_slot);
    const auto staged = team.scratch(locations);
    const LaneGroup group{team.lane() & (lanes - 1), lanes};
    for_each_tile(fold.used, team.size(), team.rank(), [&](const Tile<int>& tile) {
      if (tile.active) {
        staged.store(team.rank(), in.table.grid.locate(in.x[atom * in.per_atom + tile.item]));
      }
      team.barrier();
      for_each_tile(
          tile.size, team.size() / lanes, team.rank() / lanes, [&](const Tile<int>& step) {
            const int item = step.active ? step.item : tile.size - 1;
            const Turn<Real> turn[1] = {{staged.load(item), tile.begin + item, step.active}};
            gradient.take_turns(team, atom, fold, turn, group);
          });
      team.barrier();
    });
  }
};

template <class Real, class Space, class Gradient>
void launch_tiled_grad(const Space& space, const char* label, const Gradient& gradient,
                       const LaunchParams& params) {
  ScratchLayout scratch;
  const TiledGrad<Real, Gradient> kernel{
      gradient, params.lanes_per_item, scratch.add<Location<Real>>(params.team_size),
      scratch.add_reduction<int>(params.team_size / SpaceTraits<Space>::wave_size)};
  launch(space, label, {gradient.in.atoms, params.team_size, scratch.bytes()}, kernel);
}

}  // namespace dptab::detail
