#pragma once

#include "potential/descriptors/channel_sums.hpp"

namespace dptab::potential::detail {

/// What both passes share: a centre's slots in scratch, block by block.
template <class Real>
struct SeE3Slots : ChannelSums<Real> {
  using Slot = Pack<Real, 4>;  ///< the slot's weight, then its angular components

  /// A block's slots in scratch: its neighbours, and then one for its padding unless that is zero.
  struct Block {
    int first;
    int count;
  };

  ScratchSlot<Slot> staged;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void stage(const Team& team, const Slots<Real>& slots,
                                         Index centre) const {
    const int base = team.wave() * (this->chunk.slots + this->chunk.blocks);
    for (int j = team.lane(); j < slots.count; j += Team::wave_size) {
      const WeightedSlot<Real> slot = slots[j];
      Slot values = scaled_environment<Real>(slot, 1);
      values[0] = slot.weight;
      const int before = j < slots.neighbours ? j : this->chunk.starts_of(centre)[slot.type + 1];
      team.scratch(staged).store(base + before + slot.type, values);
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

  KOKKOS_FORCEINLINE_FUNCTION static Real product(const Slot& a, const Slot& b) {
    return a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
  }

  KOKKOS_FORCEINLINE_FUNCTION GridPlace<Real> locate(const TableAddress& table, Real q) const {
    return this->d.table.grid.template locate<true>(this->d.table.cells + table.first_cell, q);
  }
};

}  // namespace dptab::potential::detail
