#pragma once

// Scans inside a team kernel. `op` is associative and need not be commutative.

#include <dptab/core/team.hpp>

namespace dptab {

template <class T>
struct Scanned {
  T exclusive;  ///< of the threads before the caller
  T inclusive;  ///< of those and the caller
  T total;      ///< of all threads
};

/// Scans `value` in lane order. The whole wave calls it.
template <class Team, class T, class Op>
KOKKOS_FORCEINLINE_FUNCTION Scanned<T> wave_scan(const Team& team, T value, const Op& op,
                                                 const T& identity,
                                                 CallSite site = CallSite::here()) {
  DPTAB_UNROLL
  for (int distance = 1; distance < Team::wave_size; distance *= 2) {
    const T below = team.shuffle_up(value, distance, site);
    if (team.lane() >= distance) value = op(below, value);
  }
  T before = team.shuffle_up(value, 1, site);
  if (team.lane() == 0) before = identity;
  return {before, value, team.shuffle(value, Team::wave_size - 1, site)};
}

/// Scans `value` in rank order. The whole team calls it. The slot is free again on return.
template <class Team, class T, class Op>
KOKKOS_FORCEINLINE_FUNCTION Scanned<T> team_scan(const Team& team, const ReduceSlot<T>& slot,
                                                 const T& value, const Op& op, const T& identity,
                                                 CallSite site = CallSite::here()) {
  const Scanned<T> own = wave_scan(team, value, op, identity, site);
  const auto per_wave = team.scratch(slot.per_wave);
  if (team.lane() == 0) per_wave.store(team.wave(), own.total, site);
  team.barrier(site);
  T before = identity;
  T total = identity;
  for (int wave = 0; wave < team.waves(); ++wave) {
    if (wave == team.wave()) before = total;
    total = op(total, per_wave.load(wave, site));
  }
  team.barrier(site);
  return {op(before, own.exclusive), op(before, own.inclusive), total};
}

}  // namespace dptab
