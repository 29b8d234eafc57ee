#pragma once

// A stable counting sort of the choices. Chunks of choices count their buckets; the scan of those
// counts, bucket by bucket, is where each chunk's part of each bucket starts.

#include <dptab/core/array_ref.hpp>
#include <dptab/core/team.hpp>

#include "core/integer_math.hpp"

namespace dptab::detail {

struct RouteProblem {
  const std::int32_t* bucket;
  Index* offsets;
  Index* slot;
  Index* source;
  Index* out_of_range;
  /// (buckets + 1, chunks), in the memory of `source`, or of `offsets` for one chunk. The extra
  /// bucket collects the choices that are out of range.
  Index* counts;
  Index choices;
  Index k;
  Index chunks;
  Index chunk_length;
  int buckets;

  /// The bucket under which a choice is counted, or a negative number.
  KOKKOS_FORCEINLINE_FUNCTION int counted_as(Index choice) const {
    return smaller(bucket[choice], buckets);
  }

  KOKKOS_FORCEINLINE_FUNCTION Index& count(Index of_bucket, Index chunk) const {
    return counts[of_bucket * chunks + chunk];
  }
};

/// A wave counts one chunk, and leaves each choice's rank within its chunk and bucket in `slot`.
struct CountBucketsKernel {
  static constexpr int max_team_size = 1024;
  RouteProblem p;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index chunk = team.index() * team.waves() + team.wave();
    if (chunk >= p.chunks) return;
    for (Index bucket = team.lane(); bucket <= p.buckets; bucket += Team::wave_size) {
      team.store(&p.count(bucket, chunk), Index{0});
    }
    const Index begin = chunk * p.chunk_length;
    const Index length = smaller(p.chunk_length, p.choices - begin);
    for_each_tile(length, Team::wave_size, team.lane(), [&](const Tile<Index>& tile) {
      const int bucket = tile.active ? p.counted_as(begin + tile.item) : -1;
      const LaneMask peers = lanes_with(team, bucket);
      const int rank = count_lanes(lanes_below(peers, team.lane()));
      team.wave_sync();
      Index before = 0;
      if (bucket >= 0 && rank == 0) {
        before = team.template load<Index>(&p.count(bucket, chunk));
        team.store(&p.count(bucket, chunk), before + count_lanes(peers));
      }
      before = team.shuffle(before, bucket >= 0 ? first_lane(peers) : 0);
      if (bucket >= 0) p.slot[begin + tile.item] = before + rank;
    });
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION LaneMask lanes_with(const Team& team, int bucket) const {
    LaneMask peers = team.ballot(bucket >= 0);
    for (int bit = 0; (p.buckets >> bit) != 0; ++bit) {
      const bool set = (static_cast<unsigned>(bucket) >> bit & 1U) != 0;
      const LaneMask votes = team.ballot(set);
      peers &= set ? votes : ~votes;
    }
    return peers;
  }
};

/// After the scan: turns ranks into slots, and moves the offsets out of the counts.
struct PlaceChoices {
  RouteProblem p;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const {
    if (i < p.choices) {
      const int bucket = p.counted_as(i);
      const bool kept = bucket >= 0 && bucket < p.buckets;
      p.slot[i] = kept ? p.slot[i] + p.count(bucket, i / p.chunk_length) : -1;
    }
    if (i <= p.buckets && p.counts != p.offsets) p.offsets[i] = p.count(i, 0);
    // The scan left its total here.
    if (i == 0) *p.out_of_range -= p.count(p.buckets, 0);
  }
};

struct InvertSlots {
  RouteProblem p;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const {
    if (p.slot[i] >= 0) p.source[p.slot[i]] = i / p.k;
    if (i >= p.offsets[p.buckets]) p.source[i] = -1;
  }
};

template <class Step>
struct EachIndexKernel {
  static constexpr int max_team_size = 1024;
  Step step;
  Index count;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index i = team.index() * team.size() + team.rank();
    if (i < count) step(i);
  }
};

}  // namespace dptab::detail
