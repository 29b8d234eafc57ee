#pragma once

#include "potential/descriptors/channel_sums.hpp"
#include "potential/descriptors/environment.hpp"

namespace dptab::potential::detail {

/// What both passes share: a centre's slots in scratch, block by block.
template <class Real>
struct SeE3Slots : ChannelSums<Real> {
  using Slot = Pack<Real, 4>;  ///< how many slots it stands for, then its angular components

  /// A block's slots in scratch: its neighbours, and then one for its padding unless that is zero.
  struct Block {
    int first;
    int count;
  };

  /// Slots are few beside their pairs, and the columns are sensitive, so they are worked out in
  /// double for either precision.
  Environment environment;
  ScratchSlot<Slot> staged;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void stage(const Team& team, Index centre) const {
    const Chunk& atoms = this->chunk;
    const int base = team.wave() * (atoms.slots + atoms.blocks);
    const int neighbours = atoms.count(centre);
    for (int j = team.lane(); j < neighbours + atoms.blocks; j += Team::wave_size) {
      const Neighbour* other = j < neighbours ? atoms.neighbours_of(centre) + j : nullptr;
      const int u = other != nullptr ? other->type : j - neighbours;
      const std::int32_t* starts = atoms.starts_of(centre) + u;
      const int count = other != nullptr ? 1 : environment.sel(u) - (starts[1] - starts[0]);
      const SlotValues slot =
          count > 0 ? environment.values(atoms.type(centre), environment.first_slot[u], other)
                    : SlotValues{};
      team.scratch(staged).store(base + u + (other != nullptr ? j : starts[1]),
                                 {{static_cast<Real>(count), static_cast<Real>(slot.r[1]),
                                   static_cast<Real>(slot.r[2]), static_cast<Real>(slot.r[3])}});
    }
    team.wave_sync();
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Block block(const Team& team, Index centre, int u) const {
    const std::int32_t* starts = this->chunk.starts_of(centre);
    const int first = team.wave() * (this->chunk.slots + this->chunk.blocks) + starts[u] + u;
    const int neighbours = starts[u + 1] - starts[u];
    const Slot padding = team.scratch(staged).load(first + neighbours);
    return {first, neighbours + (padding[0] != 0 && product(padding, padding) != 0)};
  }

  /// Calls `body(u, its block, v, its block, their table)` for u <= v, unless a block is empty.
  template <class Team, class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each_pair_of_blocks(const Team& team, Index centre,
                                                       const Body& body) const {
    DPTAB_NO_UNROLL
    for (int u = 0; u < this->chunk.blocks; ++u) {
      const Block first = block(team, centre, u);
      DPTAB_NO_UNROLL
      for (int v = u; v < this->chunk.blocks && first.count > 0; ++v) {
        const Block second = block(team, centre, v);
        if (second.count > 0) body(u, first, v, second, this->d.pairs[u * this->d.types + v].table);
      }
    }
  }

  /// Of a pair of slots in the sum.
  KOKKOS_FORCEINLINE_FUNCTION double weight(int u, int v) const {
    return 1.0 / (environment.sel(u) * environment.sel(v));
  }

  KOKKOS_FORCEINLINE_FUNCTION static Real product(const Slot& a, const Slot& b) {
    return a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
  }

  KOKKOS_FORCEINLINE_FUNCTION GridPlace<Real> locate(const TableAddress& table, Real q) const {
    return this->d.table.grid.template locate<true>(this->d.table.cells + table.first_cell, q);
  }
};

}  // namespace dptab::potential::detail
