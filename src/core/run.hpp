#pragma once

// Runs a team kernel on any space: on a CPU as teams of one thread, whose inner loops are
// vectorised.

#include <dptab/core/launch.hpp>
#include <dptab/core/team.hpp>

#include "core/host_loop.hpp"
#include "core/solo_team.hpp"

namespace dptab::detail {

template <class Space>
constexpr int wave_size_of() {
  if constexpr (SpaceTraits<Space>::uses_teams) return SpaceTraits<Space>::wave_size;
  if constexpr (!SpaceTraits<Space>::uses_teams) return 1;
}

/// A team of `waves` waves, or fewer if their scratch would not fit; one thread on a CPU.
template <class Space>
constexpr int waves_of(int waves, int scratch_per_wave = 0) {
  constexpr int alignment_of_slots = 128;
  while (waves > 1 && waves * scratch_per_wave + alignment_of_slots > max_scratch_bytes) waves /= 2;
  return SpaceTraits<Space>::uses_teams ? waves : 1;
}

/// About how many large teams keep the device busy.
template <class Space>
int teams_at_once(const Space& space) {
  if constexpr (SpaceTraits<Space>::uses_teams) return 2 * SpaceTraits<Space>::compute_units(space);
  if constexpr (!SpaceTraits<Space>::uses_teams) return host_threads(space);
}

/// `work_per_team` is a rough count of values, by which a CPU hands out teams to its threads.
template <class Space, class Kernel>
void run_teams(const Space& space, const char* label, const TeamGrid& grid,
               [[maybe_unused]] Index work_per_team, const Kernel& kernel) {
  if constexpr (SpaceTraits<Space>::uses_teams) {
    launch(space, label, grid, kernel);
  } else {
    const Index teams = grid.teams;
    const bool alone = host_threads(space) == 1;
    for_each_block(space, label, teams, work_per_team, [=](Index begin, Index end) {
      alignas(64) unsigned char scratch[max_scratch_bytes];
      for (Index team = begin; team < end; ++team) kernel(SoloTeam(team, teams, scratch, alone));
    });
  }
}

/// Gives each of `items` a wave, which finds it with `item_of_wave`.
template <class Space, class Kernel>
void run_waves(const Space& space, const char* label, Index items, int waves, int scratch_bytes,
               const Kernel& kernel) {
  const TeamGrid grid{divide_up(items, waves), waves * wave_size_of<Space>(), scratch_bytes};
  run_teams(space, label, grid, 1024, kernel);
}

template <class Team>
KOKKOS_FORCEINLINE_FUNCTION Index item_of_wave(const Team& team) {
  return team.index() * team.waves() + team.wave();
}

/// The same bytes of scratch as values of another type, such as packs of its own.
template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION ScratchSlot<To> slot_as(const ScratchSlot<From>& slot) {
  return {slot.offset, static_cast<int>(slot.count * sizeof(From) / sizeof(To))};
}

template <class Step>
struct EachItem {
  Step step;
  Index count;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index item = team.index() * team.size() + team.rank();
    if (item < count) step.run(team, item);
  }
};

/// Calls `step.run(team, item)` for each item, with a thread each.
template <class Space, class Step>
void run_items(const Space& space, const char* label, Index count, const Step& step) {
  const int size = waves_of<Space>(4) * wave_size_of<Space>();
  const TeamGrid grid{divide_up(count, size), size, 0};
  const EachItem<Step> kernel{step, count};
  run_teams(space, label, grid, 8, kernel);
}

template <class T>
struct SetToZero {
  T* values;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Team& /*team*/, Index item) const {
    values[item] = 0;
  }
};

/// A kernel rather than a copy, so that a step stays one chain of dependent launches.
template <class Space, class T>
void set_to_zero(const Space& space, T* values, Index count) {
  run_items(space, "dptab::set_to_zero", count, SetToZero<T>{values});
}

/// The columns that a lane takes at once: several loads in flight on a GPU, vectors on a CPU.
template <int WaveSize, int PerLane = 4>
struct ColumnBatch {
  static constexpr int size = WaveSize == 1 ? 64 : PerLane;
  int first;
  int end;

  /// Calls `body(position in the batch, column)`. On a GPU, positions beyond the end repeat the
  /// last column: without branches, the compiler interleaves the calls.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each(const Body& body) const {
    if constexpr (WaveSize == 1) {
      const int count = smaller(size, end - first);
      DPTAB_SIMD
      for (int i = 0; i < count; ++i) body(i, first + i);
    } else {
      DPTAB_UNROLL
      for (int i = 0; i < size; ++i) body(i, smaller(first + i * WaveSize, end - 1));
    }
  }

  /// As `each`, but without the repeats, so that `body` may store a result.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each_once(const Body& body) const {
    each([&](int i, int column) {
      if (WaveSize == 1 || first + i * WaveSize < end) body(i, column);
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION bool any() const { return first < end; }
  KOKKOS_FORCEINLINE_FUNCTION void next(int batches = 1) { first += batches * size * WaveSize; }
};

}  // namespace dptab::detail
