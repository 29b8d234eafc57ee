#pragma once

// Operations built on the team interface; they serve every implementation of it.

#include <cstdint>
#include <dptab/core/team_types.hpp>

namespace dptab {

struct Sum {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& a, const T& b) const {
    return a + b;
  }
};

/// Keeps a NaN from either side.
struct Max {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T operator()(const T& a, const T& b) const {
    return (a > b || a != a) ? a : b;  // NOLINT(misc-redundant-expression)
  }
};

KOKKOS_FORCEINLINE_FUNCTION int count_lanes(LaneMask mask) {
#if defined(__CUDA_ARCH__)
  return __popcll(mask);
#else
  return __builtin_popcountll(mask);
#endif
}

/// The lanes of `mask` below `lane`.
KOKKOS_FORCEINLINE_FUNCTION LaneMask lanes_below(LaneMask mask, int lane) {
  return mask & ((LaneMask{1} << lane) - 1);
}

/// The lowest lane of a mask that is not empty.
KOKKOS_FORCEINLINE_FUNCTION int first_lane(LaneMask mask) {
  return count_lanes(~mask & (mask - 1));
}

/// Loads N values from an address aligned to their joint size, which is at most 16 bytes.
template <int N, Access How = Access::normal, class Team, class T>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, N> load_pack(const Team& team, const T* address,
                                                 CallSite site = CallSite::here()) {
  return team.template load<Pack<T, N>, How>(address, site);
}

template <Access How = Access::normal, class Team, class T, int N>
KOKKOS_FORCEINLINE_FUNCTION void store_pack(const Team& team, T* address, const Pack<T, N>& pack,
                                            CallSite site = CallSite::here()) {
  team.template store<Pack<T, N>, How>(address, pack, site);
}

/// Hints that `count` values will soon be read, with a lane for each cache line.
template <class Team, class T>
KOKKOS_FORCEINLINE_FUNCTION void prefetch_with_wave(const Team& team, const T* first, int count) {
  constexpr int line = 128 / sizeof(T);
  DPTAB_NO_UNROLL
  for (int i = team.lane() * line; i < count; i += Team::wave_size * line) team.prefetch(first + i);
}

/// Combines `value` over each aligned group of `lanes` lanes, a power of two, with a commutative
/// `op`. The whole wave calls it, and every lane gets the result of its group.
template <class Team, class T, class Op>
KOKKOS_FORCEINLINE_FUNCTION T wave_reduce(const Team& team, T value, Op op,
                                          int lanes = Team::wave_size,
                                          CallSite site = CallSite::here()) {
  DPTAB_UNROLL
  for (int distance = 1; distance < Team::wave_size; distance *= 2) {
    if (distance < lanes) value = op(value, team.shuffle_xor(value, distance, site));
  }
  return value;
}

/// Combines `value` over the team with a commutative `op`. The whole team calls it, and every
/// thread gets the same bits. The slot is free again on return.
template <class Team, class T, class Op>
KOKKOS_FORCEINLINE_FUNCTION T team_reduce(const Team& team, const ReduceSlot<T>& slot, T value,
                                          Op op, CallSite site = CallSite::here()) {
  value = wave_reduce(team, value, op, Team::wave_size, site);
  const auto per_wave = team.scratch(slot.per_wave);
  if (team.lane() == 0) per_wave.store(team.wave(), value, site);
  team.barrier(site);
  value = per_wave.load(0, site);
  for (int wave = 1; wave < team.waves(); ++wave) value = op(value, per_wave.load(wave, site));
  team.barrier(site);
  return value;
}

/// One step of a uniform tile loop.
template <class I>
struct Tile {
  I begin;      ///< the tile's first item
  int size;     ///< items in the tile; the last may be partial
  I item;       ///< the caller's item, `begin + position`
  bool active;  ///< whether that item exists
};

/// Calls `body(tile)` for consecutive tiles of `tile_size` out of `count` items. The trip count
/// does not depend on the caller's `position` in the tile, so `body` may hold barriers.
template <class I, class Body>
KOKKOS_FORCEINLINE_FUNCTION void for_each_tile(I count, int tile_size, int position,
                                               const Body& body) {
  for (I begin = 0; begin < count; begin += tile_size) {
    const int size = count - begin < tile_size ? static_cast<int>(count - begin) : tile_size;
    body(Tile<I>{begin, size, begin + position, position < size});
  }
}

/// Reads `address` with acquire semantics until `ready(word)`, yielding in between.
template <class Team, class Word, class Ready>
KOKKOS_FORCEINLINE_FUNCTION Word spin_until(const Team& team, const Word* address,
                                            const Ready& ready, CallSite site = CallSite::here()) {
  Word word = team.load_acquire(address, site);
  while (!ready(word)) {
    team.yield(site);
    word = team.load_acquire(address, site);
  }
  return word;
}

}  // namespace dptab
