#pragma once

#include <dptab/blocks/detail/scan_problem.hpp>

namespace dptab::detail {

/// A team scans one tile in registers. Each wave takes a stretch of the tile and reads it in
/// coalesced stripes, so the values never pass through scratch.
template <class T, class Op>
struct ScanKernel {
  static constexpr int max_team_size = 512;
  static constexpr int min_teams_per_unit = sizeof(T) <= 8 ? 2 : 1;

  ScanProblem<T, Op> problem;
  ScratchSlot<Ticket> ticket_slot;
  ScratchSlot<T> wave_slot;
  Index values_ahead;

  /// About a tile for each compute unit; much more would leave the cache before its turn.
  static Index prefetch_distance(int compute_units) {
    return Index{compute_units} * max_team_size * ScanItems<T>::per_thread;
  }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Op& op = problem.op;
    const Ticket ticket = share_ticket(team);
    const Index wave = Index{ticket.tile} * team.waves() + team.wave();
    const Index wave_begin = wave * Team::wave_size * Items::per_thread;
    const Index first = wave_begin + team.lane() * Items::pack;
    // Strictly inside, so that the last value always takes the path that also writes the total.
    const bool inside = wave_begin + Team::wave_size * Items::per_thread < problem.length;

    Values values;
    load(team, first, inside, values);
    const T wave_total = scan_within_wave(team, values);

    if constexpr (Items::packed) {
      // Keeps the memory busy while this team waits for those before it.
      constexpr int stretch = Team::wave_size * Items::per_thread;
      const Index ahead = wave_begin + values_ahead;
      if (ahead + stretch <= problem.length) prefetch_with_wave(team, problem.x + ahead, stretch);
    }

    const auto per_wave = team.scratch(wave_slot);
    if (team.lane() == 0) per_wave.store(team.wave(), wave_total);
    team.barrier();
    if (team.wave() == 0) {
      const bool has_wave = team.lane() < team.waves();
      T own = problem.identity;
      if (has_wave) own = per_wave.load(team.lane());
      const Scanned<T> waves = wave_scan(team, own, op, problem.identity);
      T before = waves.exclusive;
      if (team.count() > 1) {
        const LookBack<Team, T, Op> look_back(team, problem.state, ticket, op, problem.identity);
        before = op(look_back.prefix(waves.total), before);
      }
      if (has_wave) per_wave.store(team.lane(), before);
    }
    team.barrier();

    const T before = per_wave.load(team.wave());
    DPTAB_UNROLL
    for (auto& pack : values) {
      DPTAB_UNROLL
      for (T& value : pack) value = op(before, value);
    }
    store(team, first, inside, values);
  }

 private:
  using Items = ScanItems<T>;
  using Values = T[Items::packs][Items::pack];

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Ticket share_ticket(const Team& team) const {
    if (team.count() == 1) return {};
    const auto shared = team.scratch(ticket_slot);
    if (team.rank() == 0) shared.store(0, take_ticket<T>(team, problem.state));
    team.barrier();
    return shared.load(0);
  }

  KOKKOS_FORCEINLINE_FUNCTION static bool aligned(const T* address) {
    return reinterpret_cast<std::uintptr_t>(address) % 16 == 0;
  }

  /// How many values lie from `first` to the end, or more than a wave takes.
  KOKKOS_FORCEINLINE_FUNCTION int remaining(Index first) const {
    constexpr int plenty = 1 << 20;
    return problem.length - first < plenty ? static_cast<int>(problem.length - first) : plenty;
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void load(const Team& team, Index first, [[maybe_unused]] bool inside,
                                        Values& values) const {
    constexpr int stripe = Team::wave_size * Items::pack;
    if constexpr (Items::packed) {
      if (inside && aligned(problem.x)) {
        DPTAB_UNROLL
        for (int k = 0; k < Items::packs; ++k) {
          const auto pack =
              load_pack<Items::pack, Access::streaming>(team, problem.x + first + k * stripe);
          DPTAB_UNROLL
          for (int j = 0; j < Items::pack; ++j) values[k][j] = pack[j];
        }
        return;
      }
    }
    const int count = remaining(first);
    DPTAB_UNROLL
    for (int k = 0; k < Items::packs; ++k) {
      DPTAB_UNROLL
      for (int j = 0; j < Items::pack; ++j) {
        values[k][j] = problem.identity;
        if (k * stripe + j < count) values[k][j] = problem.x[first + k * stripe + j];
      }
    }
  }

  /// Turns each value into its result within the wave's stretch, and returns the stretch's total.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION T scan_within_wave(const Team& team, Values& values) const {
    const Op& op = problem.op;
    T total = problem.identity;
    DPTAB_UNROLL
    for (auto& pack : values) {
      DPTAB_UNROLL
      for (int j = 1; j < Items::pack; ++j) pack[j] = op(pack[j - 1], pack[j]);
      const Scanned<T> lanes = wave_scan(team, pack[Items::pack - 1], op, problem.identity);
      const T before = op(total, lanes.exclusive);
      total = op(total, lanes.total);
      T previous = before;
      DPTAB_UNROLL
      for (T& value : pack) {
        const T inclusive = op(before, value);
        value = inclusive;
        if (problem.exclusive) value = previous;
        previous = inclusive;
      }
    }
    return total;
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void store(const Team& team, Index first,
                                         [[maybe_unused]] bool inside, const Values& values) const {
    constexpr int stripe = Team::wave_size * Items::pack;
    if constexpr (Items::packed) {
      if (inside && aligned(problem.out)) {
        DPTAB_UNROLL
        for (int k = 0; k < Items::packs; ++k) {
          Pack<T, Items::pack> pack;
          DPTAB_UNROLL
          for (int j = 0; j < Items::pack; ++j) pack[j] = values[k][j];
          store_pack<Access::streaming>(team, problem.out + first + k * stripe, pack);
        }
        return;
      }
    }
    const int count = remaining(first);
    const bool writes_total = problem.total != nullptr && count >= 1 &&
                              count <= Items::packs * stripe && (count - 1) % stripe < Items::pack;
    // Read before an in-place scan overwrites it.
    T last_input = problem.identity;
    if (writes_total && problem.exclusive) last_input = problem.x[problem.length - 1];
    DPTAB_UNROLL
    for (int k = 0; k < Items::packs; ++k) {
      DPTAB_UNROLL
      for (int j = 0; j < Items::pack; ++j) {
        if (k * stripe + j < count) problem.out[first + k * stripe + j] = values[k][j];
      }
    }
    if (writes_total) *problem.total = problem.op(problem.out[problem.length - 1], last_input);
    if (problem.total != nullptr && problem.length == 0 && first == 0) {
      *problem.total = problem.identity;
    }
  }
};

}  // namespace dptab::detail
