#pragma once

// Decoupled look-back (Merrill and Garland 2016) in two levels, with a fixed order of operations.
//
// Tiles form groups of one wave's width. A tile combines the aggregates of the earlier tiles of
// its group in a fixed tree. The last tile of a group publishes the group's aggregate, and then its
// prefix: the previous group's prefix combined with that aggregate. A reader starts at the nearest
// prefix and folds the later aggregates from left to right, which repeats the very operations that
// would have produced the later prefixes. So timing decides how far it looks, but not the result.

#include <cstdint>
#include <dptab/blocks/team_scan.hpp>
#include <dptab/core/array_ref.hpp>

namespace dptab::detail {

/// The memory of a `ScanWorkspace`, which starts zeroed.
struct ScanState {
  /// Keeps the counter out of the cache lines that are polled.
  static constexpr int counter_words = 16;
  /// Calls so far in the upper half; teams that have arrived in this call in the lower.
  std::uint64_t* counter = nullptr;
  std::uint64_t* words = nullptr;
  Index capacity = 0;
};

/// A published value takes one word per 4 bytes. Each word carries the call and the status beside
/// its part, so that no reader can pair a value with a status that was meant for another.
template <class T>
inline constexpr int words_per_entry = (sizeof(T) + 3) / 4;

struct Ticket {
  std::uint32_t tile = 0;
  std::uint32_t call = 0;
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr Index look_back_words(Index tiles, int wave_size) {
  return (tiles + tiles / wave_size) * words_per_entry<T>;
}

/// Numbers the tiles in order of arrival; one thread of each team calls it. The last to arrive
/// prepares the state for the next call.
template <class T, class Team>
KOKKOS_FORCEINLINE_FUNCTION Ticket take_ticket(const Team& team, const ScanState& state) {
  const std::uint64_t drawn = team.fetch_add(state.counter, std::uint64_t{1});
  const Ticket ticket{static_cast<std::uint32_t>(drawn), static_cast<std::uint32_t>(drawn >> 32)};
  if (ticket.tile + 1 == team.count()) {
    team.fetch_add(state.counter, (std::uint64_t{1} << 32) - team.count());
    // Call numbers wrap around. Erasing one idle word per call lets none live long enough to see
    // it.
    const Index idle = ticket.call % static_cast<std::uint32_t>(state.capacity);
    if (idle >= look_back_words<T>(team.count(), Team::wave_size)) {
      team.store_relaxed(state.words + idle, 0);
    }
  }
  return ticket;
}

template <class Team, class T, class Op>
class LookBack {
 public:
  KOKKOS_FORCEINLINE_FUNCTION LookBack(const Team& team, const ScanState& state, Ticket ticket,
                                       const Op& op, const T& identity)
      : team_(team), words_(state.words), ticket_(ticket), op_(op), identity_(identity) {}

  /// Publishes the tile's aggregate and returns all earlier tiles combined. A whole wave calls it.
  KOKKOS_FORCEINLINE_FUNCTION T prefix(const T& aggregate) const {
    const int lane = team_.lane();
    const auto position = static_cast<int>(ticket_.tile % Team::wave_size);
    const auto group = static_cast<int>(ticket_.tile / Team::wave_size);
    const Index tile_slot = Index{group} * Team::wave_size + lane;
    const Index own_group_slot = team_.count() + group;
    const Index group_slot = own_group_slot - 1 - lane;
    const bool closes_group = position == Team::wave_size - 1 && lane == 0;

    if (lane == position) publish(tile_slot, has_aggregate, aggregate);
    Entry tile{has_aggregate, aggregate};
    Entry earlier_group{has_prefix, identity_};
    if (lane < position) tile = read(tile_slot);
    if (lane < group) earlier_group = read(group_slot);

    while (team_.ballot(tile.status == empty) != 0) {
      team_.yield();
      if (tile.status == empty) tile = read(tile_slot);
    }
    if (lane > position) tile.value = identity_;
    const Scanned<T> in_group = wave_scan(team_, tile.value, op_, identity_);
    if (closes_group) publish(own_group_slot, has_aggregate, in_group.total);

    const T before_group = fold_groups(earlier_group, group_slot);
    if (closes_group) publish(own_group_slot, has_prefix, op_(before_group, in_group.total));
    return op_(before_group, team_.shuffle(in_group.exclusive, position));
  }

 private:
  enum Status : std::uint32_t { empty, has_aggregate, has_prefix };
  static constexpr int status_bits = 2;
  static constexpr int parts = words_per_entry<T>;

  struct Entry {
    Status status;
    T value;
  };

  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t tag(Status status) const {
    return ticket_.call << status_bits | status;
  }

  KOKKOS_FORCEINLINE_FUNCTION void publish(Index slot, Status status, const T& value) const {
    std::uint32_t part[parts] = {};
    copy_bytes(part, &value, sizeof(T));
    DPTAB_UNROLL
    for (int i = 0; i < parts; ++i) {
      team_.store_relaxed(words_ + slot * parts + i, std::uint64_t{tag(status)} << 32 | part[i]);
    }
  }

  /// An entry of an earlier call, or one caught between two states, reads as empty.
  KOKKOS_FORCEINLINE_FUNCTION Entry read(Index slot) const {
    std::uint32_t part[parts];
    bool aggregate = true;
    bool prefix = true;
    DPTAB_UNROLL
    for (int i = 0; i < parts; ++i) {
      const std::uint64_t word = team_.load_relaxed(words_ + slot * parts + i);
      part[i] = static_cast<std::uint32_t>(word);
      aggregate = aggregate && word >> 32 == tag(has_aggregate);
      prefix = prefix && word >> 32 == tag(has_prefix);
    }
    Entry entry{aggregate ? has_aggregate : empty, identity_};
    if (prefix) entry.status = has_prefix;
    copy_bytes(&entry.value, part, sizeof(T));
    return entry;
  }

  /// Lane l holds the entry of the group l + 1 before the caller's.
  KOKKOS_FORCEINLINE_FUNCTION T fold_groups(Entry entry, Index slot) const {
    int nearest = 0;
    while (true) {
      const LaneMask prefixes = team_.ballot(entry.status == has_prefix);
      const LaneMask missing = team_.ballot(entry.status == empty);
      nearest = prefixes != 0 ? first_lane(prefixes) : Team::wave_size;
      if (prefixes != 0 && lanes_below(missing, nearest) == 0) break;
      team_.yield();
      if (team_.lane() < nearest) entry = read(slot);
    }
    T folded = team_.shuffle(entry.value, nearest);
    for (int lane = nearest - 1; lane >= 0; --lane) {
      folded = op_(folded, team_.shuffle(entry.value, lane));
    }
    return folded;
  }

  const Team& team_;
  std::uint64_t* words_;
  Ticket ticket_;
  const Op& op_;
  const T& identity_;
};

}  // namespace dptab::detail
