// Picks each centre's neighbours and gives them their slots, as DeePMD-kit does.

#include "potential/neighbours/select.hpp"

#include "core/instantiate.hpp"
#include "core/run.hpp"
#include "potential/neighbours/candidates.hpp"
#include "potential/neighbours/look_ahead.hpp"

namespace dptab::potential::detail {

/// A wave collects the sites within the cutoff in scratch and sorts them. Whenever the scratch
/// fills up it keeps the nearest, so a row of the list may have any length.
struct SelectNeighbours : Candidates {
  static constexpr int min_teams_per_unit = 4;
  static constexpr bool has_prologue = true;
  static constexpr int ahead = 4;  ///< gathers in flight

  List list;
  std::int32_t site_count;
  Chunk chunk;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    constexpr int lanes = Team::wave_size;
    const Index centre = item_of_wave(team);
    if (centre >= chunk.centres) return;
    // The atom, its row and its entries are a chain of three loads. None needs the sites that the
    // previous kernel writes, so they come before the wait.
    const Index atom = load_settled(team, chunk.atoms + centre);
    const List::Row listed = list.row(team, atom);
    const Index length = listed.length;
    if (lanes > 1 && list.stride == 1) {
      const List::Row later =
          list.row(team, load_settled(team, chunk.atoms + later_centre(chunk, centre)));
      prefetch_with_wave(team, later.entries, static_cast<int>(smaller<Index>(later.length, 1024)));
    }
    std::int32_t indices[ahead] = {};
    fetch(team, listed, 0, indices);
    team.wait_for_previous_kernel();
    team.release_next_kernel();

    const Site origin = sites[atom];
    const int base = team.wave() * room;
    int held = 0;
    bool truncated = false;
    for (Index begin = 0; begin < length; begin += ahead * lanes) {
      std::int32_t found[ahead];
      DPTAB_UNROLL
      for (int i = 0; i < ahead; ++i) {
        indices[i] =
            begin + i * lanes + team.lane() < length ? site_of(team, atom, indices[i]) : -1;
      }
      DPTAB_UNROLL
      for (int i = 0; i < ahead; ++i) {
        const Site other = gather(team, indices[i] < 0 ? atom : indices[i]);
        const double distance = distance_squared(origin, other);
        found[i] = key_of(other, distance);
        // A CPU cannot predict which sites are near. So a far one becomes -1 without a branch, and
        // is stored below like the others, for the next near one to overwrite.
        indices[i] |= (other.type >> 31) | -static_cast<int>(!(distance <= rules.cutoff_squared));
      }
      DPTAB_UNROLL
      for (int i = 0; i < ahead; ++i) {
        const LaneMask near = team.ballot(indices[i] >= 0);
        if (held + lanes > room) {
          held = keep_nearest(team, origin, held, truncated);
        }
        if (lanes == 1 || indices[i] >= 0)
          hold(team, base + held + count_lanes(lanes_below(near, team.lane())), indices[i],
               found[i]);
        held += count_lanes(near);
      }
      fetch(team, listed, begin + ahead * lanes, indices);
    }
    if (held > rules.capacity) held = keep_nearest(team, origin, held, truncated);
    fill_slots(team, centre, origin, held, truncated);
  }

  /// A site in two accesses. The compiler would take one for each member, and the cache serves each
  /// of them lane by lane.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Site gather(const Team& team, Index index) const {
    if constexpr (Team::wave_size == 1) return sites[index];
    using Half = Pack<std::uint64_t, 2>;
    const auto* halves = reinterpret_cast<const Half*>(sites + index);
    const Pack<Half, 2> both{
        {team.template load<Half>(halves), team.template load<Half>(halves + 1)}};
    return bit_cast<Site>(both);
  }

  /// Loads the lane's entries from `begin` on, if the row has any. Beyond its end the last repeats.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void fetch(const Team& team, const List::Row& listed, Index begin,
                                         std::int32_t (&entries)[ahead]) const {
    if (begin >= listed.length) return;
    DPTAB_UNROLL
    for (int i = 0; i < ahead; ++i) {
      const Index at = smaller(begin + i * Team::wave_size + team.lane(), listed.length - 1);
      entries[i] = load_settled(team, listed.entries + at * list.stride);
    }
  }

  /// Drops the candidates that can no longer get a slot, and returns how many are left.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION int keep_nearest(const Team& team, const Site& origin, int held,
                                               bool& truncated) const {
    const std::uint8_t* holes = rules.holes + origin.type * rules.types;
    const int base = team.wave() * room;
    team.wave_sync();
    for (int at = base + team.lane(); !rules.nearest_by_type && at < base + held;
         at += Team::wave_size) {
      team.scratch(keys).store(at, team.scratch(keys).load(at) & ((1 << distance_bits) - 1));
    }
    sort(team, origin, held);
    if (rules.nearest_by_type) find_blocks(team, holes, held);
    int count = 0;
    for (int begin = 0; begin < held; begin += Team::wave_size) {
      const int i = begin + team.lane();
      const int at = base + smaller(i, held - 1);
      const std::int32_t index = team.scratch(sorted).load(at);
      const Site other = sites[index];
      const double distance = distance_squared(origin, other);
      bool kept = i < smaller(held, rules.slots);
      if (rules.nearest_by_type) {
        const int block = block_of(other);
        const int position = at - base - first_of(team, block);
        kept = i < held && position < rules.sel[block];
        truncated = truncated || (holes[other.type] == 0 && is_lost(block, position, distance));
      }
      const LaneMask all = team.ballot(kept);
      const int to = base + count + count_lanes(lanes_below(all, team.lane()));
      if (kept) hold(team, to, index, key_of(other, distance));
      count += count_lanes(all);
    }
    truncated = truncated || !rules.nearest_by_type;
    team.wave_sync();
    return within_capacity(team, origin, count);
  }

  /// Only a model with more slots than scratch has room for can exceed it.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION int within_capacity(const Team& team, const Site& origin,
                                                  int count) const {
    if (count <= rules.capacity || rules.slots == rules.capacity) return count;
    status->report(team, too_many_neighbours, origin.target);
    return rules.capacity;
  }

  /// Whether some descriptor has no slot for a neighbour within its own cutoff.
  KOKKOS_FORCEINLINE_FUNCTION bool is_lost(int block, int position, double distance) const {
    bool lost = false;
    for (int i = 0; i < rules.descriptors; ++i) {
      const SlotLimit& limit = rules.limits[i * rules.blocks + block];
      lost = lost || (position >= limit.sel && distance < limit.cutoff_squared);
    }
    return lost;
  }

  /// Whether one of this lane's share of `type_limits` has too many of the sorted candidates.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION bool exceeds_type_limit(const Team& team, const Site& origin,
                                                      const std::uint8_t* holes, int held) const {
    DPTAB_NO_UNROLL
    for (int i = team.lane(); i < rules.type_limit_count; i += Team::wave_size) {
      const int type = i % rules.types;
      const SlotLimit limit = rules.type_limits[i];
      int seen = 0;
      DPTAB_NO_UNROLL
      for (int rank = 0; holes[type] == 0 && rank < held; ++rank) {
        const Site other = sites[team.scratch(sorted).load(team.wave() * room + rank)];
        seen += other.type == type && distance_squared(origin, other) < limit.cutoff_squared;
      }
      if (seen > limit.sel) return true;
    }
    return false;
  }

  /// The site that a list entry names, or -1 for padding or a bad index.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION std::int32_t site_of(const Team& team, Index atom,
                                                   std::int32_t entry) const {
    if (entry < 0 && list.offsets == nullptr && list.counts == nullptr) return -1;
    const std::int32_t index = entry & list.mask;
    if (index >= 0 && index < site_count) return index;
    status->report(team, bad_index, atom, index);
    return -1;
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void fill_slots(const Team& team, Index centre, const Site& origin,
                                              int held, bool truncated) const {
    const std::uint8_t* holes = rules.holes + origin.type * rules.types;
    sort(team, origin, held);
    find_blocks(team, holes, held);
    const int first_block = team.wave() * rules.blocks;
    bool close = false;
    bool untrained = false;
    int count = 0;
    for (int begin = 0; begin < held; begin += Team::wave_size) {
      const int rank = smaller(begin + team.lane(), held - 1);
      const Site other = gather(team, team.scratch(sorted).load(team.wave() * room + rank));
      const int block = block_of(other);
      const auto position = static_cast<std::uint16_t>(rank - first_of(team, block));
      const double distance = distance_squared(origin, other);
      const bool wanted = begin + team.lane() < held && holes[other.type] == 0;
      truncated = truncated || (wanted && is_lost(block, position, distance));
      if (wanted && distance < same_place_squared)
        status->report(team, coincident, origin.target, other.target);
      const bool kept = wanted && position < rules.sel[block];
      const LaneMask all = team.ballot(kept);
      // Only a block that all types share can have holes among its neighbours.
      const int place = rules.blocks > 1 ? team.scratch(starts).load(first_block + block) + position
                                         : count + count_lanes(lanes_below(all, team.lane()));
      count += count_lanes(all);
      if (!kept) continue;
      close = close || distance < rules.close_squared;
      untrained = untrained || distance < rules.trained_squared;
      chunk.neighbours_of(centre)[place] = {
          {other.x[0] - origin.x[0], other.x[1] - origin.x[1], other.x[2] - origin.x[2]},
          other.target,
          static_cast<std::uint16_t>(other.type),
          position};
    }

    for (int u = team.lane(); u <= rules.blocks; u += Team::wave_size) {
      chunk.starts_of(centre)[u] =
          u < rules.blocks ? team.scratch(starts).load(first_block + u) : count;
    }
    truncated = team.ballot(truncated || exceeds_type_limit(team, origin, holes, held)) != 0;
    close = team.ballot(close) != 0;
    untrained = team.ballot(untrained) != 0;
    if (team.lane() != 0) return;
    chunk.starts_of(centre)[rules.blocks + 1] = origin.type;
    if (truncated) status->count(team, status->of_atom(origin.target).truncated_atoms);
    if (untrained) status->count(team, status->of_atom(origin.target).closer_than_training);
    if (close) status->count(team, status->of_atom(origin.target).close_atoms);
    if (close)
      chunk.close_centres[status->count(team, status->close_centres)] =
          static_cast<std::int32_t>(centre);
  }
};

template <class Space>
void select_neighbours(const Space& space, const SlotRules& rules, const List& list,
                       const Placement& placement, const Chunk& chunk, StatusWords* status) {
  const int room = round_up(rules.capacity + 65, 8);
  const int waves = waves_of<Space>(4, 14 * room + 4 * rules.blocks);
  int distance_bits = 30;
  while ((rules.blocks - 1) >> (30 - distance_bits) > 0) --distance_bits;
  ScratchLayout scratch;
  const SelectNeighbours kernel{
      {rules, placement.sites, status, room, distance_bits,
       ((1 << distance_bits) - 2) / rules.cutoff_squared, scratch.add<std::int32_t>(waves * room),
       scratch.add<std::int32_t>(waves * room), scratch.add<std::uint16_t>(waves * room),
       scratch.add<std::int32_t>(waves * room), scratch.add<std::uint16_t>(waves * rules.blocks),
       scratch.add<std::uint16_t>(waves * rules.blocks)},
      list,
      static_cast<std::int32_t>(placement.count),
      chunk};
  run_waves(space, "dptab::potential::select", chunk.centres, waves, scratch.bytes(), kernel);
}

#define DPTAB_INSTANTIATE(Space) \
  template decltype(select_neighbours<Space>) select_neighbours<Space>;
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
