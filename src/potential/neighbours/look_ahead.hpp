#pragma once

// A wave that asks for its own centre's data waits for memory at once. So it asks for those of a
// centre whose wave starts a few microseconds later, and finds its own in the cache.

#include <dptab/core/team.hpp>

#include "core/integer_math.hpp"
#include "potential/neighbours/chunk.hpp"

namespace dptab::potential::detail {

/// The last centres get themselves, since many requests for one line would queue.
KOKKOS_FORCEINLINE_FUNCTION Index later_centre(const Chunk& chunk, Index centre) {
  constexpr Index centres_ahead = 768;
  return centre + centres_ahead < chunk.centres ? centre + centres_ahead : centre;
}

/// The neighbours that are worth asking for before their number is known.
KOKKOS_FORCEINLINE_FUNCTION int likely_neighbours(const Chunk& chunk) {
  return smaller(chunk.slots, 96);
}

template <class Team>
KOKKOS_FORCEINLINE_FUNCTION void prefetch_neighbours(const Team& team, const Chunk& chunk,
                                                     Index centre) {
  team.prefetch(chunk.starts_of(centre));
  prefetch_with_wave(team, chunk.neighbours_of(centre), likely_neighbours(chunk));
}

}  // namespace dptab::potential::detail
