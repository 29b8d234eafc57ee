#pragma once

#include "core/run.hpp"
#include "potential/neighbours/select.hpp"

namespace dptab::potential::detail {

/// The sites that a wave holds in scratch for its centre, and their order, which it finds by
/// counting.
struct Candidates {
  SlotRules rules;
  const Site* sites;
  StatusWords* status;
  int room;  ///< for candidates, in each wave
  /// A key is a block, then a squared distance in fixed point with this many bits and this unit.
  int distance_bits;
  double inverse_unit;
  ScratchSlot<std::int32_t> keys;
  ScratchSlot<std::int32_t> candidates;  ///< the sites that are held
  ScratchSlot<std::uint16_t> ranks;
  ScratchSlot<std::int32_t> sorted;
  ScratchSlot<std::uint16_t> firsts;  ///< where each block starts among the sorted
  ScratchSlot<std::uint16_t> starts;  ///< and among the neighbours

  KOKKOS_FORCEINLINE_FUNCTION int block_of(const Site& site) const {
    return rules.blocks > 1 ? site.type : 0;
  }

  /// Keys order sites as their blocks and distances do, unless they are equal.
  KOKKOS_FORCEINLINE_FUNCTION std::int32_t key_of(const Site& site, double distance) const {
    const double within = distance <= rules.cutoff_squared ? distance : 0;
    return (site.type > 0 ? block_of(site) : 0) << distance_bits |
           static_cast<std::int32_t>(within * inverse_unit);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void hold(const Team& team, int at, std::int32_t index,
                                        std::int32_t key) const {
    team.scratch(keys).store(at, key);
    team.scratch(candidates).store(at, index);
  }

  /// Fills `sorted` by key, then by distance, then by index.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void sort(const Team& team, const Site& origin, int held) const {
    constexpr int lanes = Team::wave_size;
    const int base = team.wave() * room;
    const auto key = team.scratch(keys);
    if (lanes > 1 && team.lane() < round_up(held, 4) - held)
      key.store(base + held + team.lane(), INT32_MAX);
    team.wave_sync();
    int sum = 0;
    for (int first = team.lane(); first < held; first += 3 * lanes) {
      const std::int32_t a = key.load(base + first);
      const std::int32_t b = key.load(base + smaller(first + lanes, held - 1));
      const std::int32_t c = key.load(base + smaller(first + 2 * lanes, held - 1));
      const Pack<int, 4> below = count_below(team, held, a, b, c);
      DPTAB_UNROLL
      for (int i = 0; i < 3; ++i) {
        if (first + i * lanes >= held) continue;
        team.scratch(ranks).store(base + first + i * lanes, static_cast<std::uint16_t>(below[i]));
        sum += below[i];
      }
    }

    const bool has_ties = wave_reduce(team, sum, Sum{}) != held * (held - 1) / 2;
    DPTAB_NO_UNROLL
    for (int mine = team.lane(); mine < held; mine += lanes) {
      const int rank = team.scratch(ranks).load(base + mine) +
                       (has_ties ? equals_before(team, origin, held, mine) : 0);
      team.scratch(sorted).store(base + rank, team.scratch(candidates).load(base + mine));
    }
    team.wave_sync();
  }

  /// How many of the held keys are less than each of three.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Pack<int, 4> count_below(const Team& team, int held, std::int32_t a,
                                                       std::int32_t b, std::int32_t c) const {
    const int base = team.wave() * room;
    // Keys are not negative, so the sign of a difference counts, with no branch or choice.
    const auto less = [](std::int32_t x, std::int32_t y) {
      return static_cast<int>(static_cast<std::uint32_t>(x - y) >> 31);
    };
    int below_a = 0;
    int below_b = 0;
    int below_c = 0;
    constexpr int n = Team::wave_size == 1 ? 1 : 4;
    const auto packs = team.scratch(slot_as<Pack<std::int32_t, n>>(keys));
    DPTAB_SIMD_SUM(below_a, below_b, below_c)
    for (int i = base / n; i < (base + held + n - 1) / n; ++i) {
      const Pack<std::int32_t, n> others = packs.load(i);
      DPTAB_UNROLL
      for (int k = 0; k < n; ++k) {
        below_a += less(others[k], a);
        below_b += less(others[k], b);
        below_c += less(others[k], c);
      }
    }
    return {{below_a, below_b, below_c, 0}};
  }

  /// How many candidates have the same key as `mine`, and come before it.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION int equals_before(const Team& team, const Site& origin, int held,
                                                int mine) const {
    const int base = team.wave() * room;
    const std::int32_t key = team.scratch(keys).load(base + mine);
    const std::int32_t index = team.scratch(candidates).load(base + mine);
    const double distance = distance_squared(origin, sites[index]);
    int count = 0;
    DPTAB_NO_UNROLL
    for (int i = 0; i < held; ++i) {
      if (team.scratch(keys).load(base + i) != key || i == mine) continue;
      const std::int32_t other = team.scratch(candidates).load(base + i);
      if (other == index) status->report(team, listed_twice, origin.target, index);
      const double its = distance_squared(origin, sites[other]);
      count += its != distance ? its < distance : other != index ? other < index : i < mine;
    }
    return count;
  }

  /// Fills `firsts` and `starts` from the keys.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void find_blocks(const Team& team, const std::uint8_t* holes,
                                               int held) const {
    int first = 0;
    int start = 0;
    DPTAB_NO_UNROLL
    for (int u = 0; u < rules.blocks; ++u) {
      if (team.lane() == 0) {
        team.scratch(firsts).store(team.wave() * rules.blocks + u,
                                   static_cast<std::uint16_t>(first));
        team.scratch(starts).store(team.wave() * rules.blocks + u,
                                   static_cast<std::uint16_t>(start));
      }
      if (u + 1 == rules.blocks) break;
      int count = 0;
      for (int begin = 0; begin < held; begin += Team::wave_size) {
        const int i = begin + team.lane();
        const std::int32_t key = team.scratch(keys).load(team.wave() * room + smaller(i, held - 1));
        count += count_lanes(team.ballot(i < held && key >> distance_bits == u));
      }
      first += count;
      if (holes[u] == 0) start += smaller(count, rules.sel[u]);
    }
    team.wave_sync();
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION int first_of(const Team& team, int block) const {
    return team.scratch(firsts).load(team.wave() * rules.blocks + block);
  }
};

}  // namespace dptab::potential::detail
