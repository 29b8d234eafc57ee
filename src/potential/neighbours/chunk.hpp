#pragma once

#include <dptab/core/array_ref.hpp>

#include "potential/neighbours/frames.hpp"

namespace dptab::potential::detail {

/// A site that has a slot.
struct alignas(16) Neighbour {
  double d[3];          ///< from the centre to the neighbour
  std::int32_t target;  ///< the atom that gets its force
  std::uint16_t type;
  std::uint16_t position;  ///< in its block of slots
};

/// The centres that are processed together, and their neighbours. In a kernel, `centre` counts
/// within the chunk and `atom` within the system.
struct Chunk {
  const Index* atoms;  ///< (centres)
  int centres;
  int slots;  ///< the most neighbours that a centre can have
  int blocks;
  Neighbour* neighbours;  ///< (centres, slots): block by block, nearest first, without padding
  /// (centres, blocks + 2): each block's first neighbour, their number, and the centre's type.
  std::int32_t* starts;
  double* gradients;            ///< (centres, slots, 3): dE/dd for each neighbour
  std::int32_t* close_centres;  ///< those with a neighbour closer than the tables reach, unordered
  FrameIndex frames{};
  const std::int32_t* atom_types = nullptr;  ///< of the system

  /// The type of the first atom of the centre's frame; 0 if that atom has none, as in PyTorch.
  KOKKOS_FORCEINLINE_FUNCTION int first_atom_type(Index centre) const {
    const int first = atom_types[frames.first_beside(atoms[centre])];
    return first < 0 ? 0 : first;
  }
  KOKKOS_FORCEINLINE_FUNCTION int type(Index centre) const { return starts_of(centre)[blocks + 1]; }
  KOKKOS_FORCEINLINE_FUNCTION std::int32_t* starts_of(Index centre) const {
    return starts + centre * (blocks + 2);
  }
  KOKKOS_FORCEINLINE_FUNCTION int count(Index centre) const { return starts_of(centre)[blocks]; }
  KOKKOS_FORCEINLINE_FUNCTION Neighbour* neighbours_of(Index centre) const {
    return neighbours + centre * slots;
  }
  KOKKOS_FORCEINLINE_FUNCTION double* gradient(Index centre, int neighbour) const {
    return gradients + (centre * slots + neighbour) * 3;
  }
};

}  // namespace dptab::potential::detail
