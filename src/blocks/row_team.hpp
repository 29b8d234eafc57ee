#pragma once

// How GPU threads share a row. Each keeps its first few packs in registers from one pass over the
// row to the next; what a very wide row has beyond those is read again, from the cache.

#include <dptab/core/team.hpp>
#include <dptab/tuning/detail/launch_as_chosen.hpp>

#include "blocks/row_grid.hpp"
#include "blocks/rows.hpp"

namespace dptab::detail {

/// Unsigned, because extending a sign to the width of an address would take a register.
using Column = unsigned;

/// N values as they lie in memory. Whole words keep the compiler from unpacking them next to a
/// guarded load, where it would have to wait for that load before it issues the next.
template <class T, int N>
using Stored = std::conditional_t<(sizeof(T) < 4 && sizeof(T) * N >= 4),
                                  Pack<std::uint32_t, (sizeof(T) * N + 3) / 4>, Pack<T, N>>;

template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION Pack<Arithmetic<T>, N> widen_pack(const Stored<T, N>& stored) {
  const auto pack = bit_cast<Pack<T, N>>(stored);
  Pack<Arithmetic<T>, N> wide;
  DPTAB_UNROLL
  for (int j = 0; j < N; ++j) wide[j] = widen(pack[j]);
  return wide;
}

template <class T, int N>
KOKKOS_FORCEINLINE_FUNCTION Stored<T, N> narrow_pack(const Pack<Arithmetic<T>, N>& wide) {
  if constexpr (std::is_floating_point_v<T>) {
    return wide;
  } else if constexpr (N == 1) {
    return {{narrow<T>(wide[0])}};
  } else {
    Pack<Pack<T, 2>, N / 2> pairs;
    DPTAB_UNROLL
    for (int j = 0; j < N / 2; ++j) pairs[j] = narrow_pair<T>(wide[2 * j], wide[2 * j + 1]);
    return bit_cast<Stored<T, N>>(pairs);
  }
}

/// Loads and widens N values, in two accesses if they take 32 bytes.
template <int N, Access How = Access::normal, class Team, class T>
KOKKOS_FORCEINLINE_FUNCTION Pack<Arithmetic<T>, N> load_wide(const Team& team, const T* address) {
  if constexpr (sizeof(T) * N > 16) {
    const Pack<Pack<T, N / 2>, 2> halves{
        {load_pack<N / 2, How>(team, address), load_pack<N / 2, How>(team, address + N / 2)}};
    return bit_cast<Pack<T, N>>(halves);
  } else {
    return widen_pack<T, N>(team.template load<Stored<T, N>, How>(address));
  }
}

template <class Team, class T, int N>
KOKKOS_FORCEINLINE_FUNCTION void store_narrow(const Team& team, T* address,
                                              const Pack<Arithmetic<T>, N>& wide) {
  team.template store<Stored<T, N>, Access::streaming>(address, narrow_pack<T, N>(wide));
}

/// What a backward pass holds: two rows of 16-bit values fit the registers only as they are stored.
template <class T, int N>
struct StoredPair {
  Stored<T, N> value;
  Stored<T, N> gradient;
};

/// The accesses of N values that a thread keeps in registers.
template <int N>
inline constexpr int held_packs = held_packs_for(N);

template <class Value, int N>
struct Held {
  Value at[held_packs<N>];
};

/// One thread's view of its row, which it moves in packs of N values.
template <class Team, int N>
class RowTeam {
 public:
  KOKKOS_FORCEINLINE_FUNCTION RowTeam(const Team& team, const RowGrid& grid)
      : team_(team),
        row_(team.index() * grid.rows_per_team + (team.rank() >> grid.lane_bits)),
        lanes_(grid.lanes),
        first_((team.rank() & ((1 << grid.lane_bits) - 1)) * N),
        width_(grid.width) {
    // Threads past the last row start at the end of one, and so still take part in every reduction.
    // This also keeps compilers from holding every column's addresses across Kokkos' loop over
    // teams.
    if (row_ >= grid.rows) {
      row_ = 0;
      first_ = width_;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Index index() const { return row_; }
  /// True for one thread of each row.
  KOKKOS_FORCEINLINE_FUNCTION bool leads() const { return first_ == 0; }

  /// Starts all loads of the held part of `row`; nothing waits for them before their first use.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Held<Stored<T, N>, N> fetch(const T* row) const {
    Held<Stored<T, N>, N> held{};
    each_held([&](int k, Column column) {
      held.at[k] = team_.template load<Stored<T, N>, Access::streaming>(row + column);
    });
    return held;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Held<Pack<Arithmetic<T>, N>, N> fetch_wide(const T* row) const {
    const auto stored = fetch(row);
    Held<Pack<Arithmetic<T>, N>, N> wide;
    DPTAB_UNROLL
    for (int k = 0; k < held_packs<N>; ++k) wide.at[k] = widen_pack<T, N>(stored.at[k]);
    return wide;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Held<StoredPair<T, N>, N> fetch_pairs(const T* values,
                                                                    const T* gradients) const {
    const auto first = fetch(values);
    const auto second = fetch(gradients);
    Held<StoredPair<T, N>, N> pairs;
    DPTAB_UNROLL
    for (int k = 0; k < held_packs<N>; ++k) pairs.at[k] = {first.at[k], second.at[k]};
    return pairs;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION StoredPair<T, N> load_pair(const T* values, const T* gradients,
                                                         Column column) const {
    return {team_.template load<Stored<T, N>>(values + column),
            team_.template load<Stored<T, N>>(gradients + column)};
  }

  /// Calls `body(k, column)` for the packs that the thread holds.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each_held(const Body& body) const {
    DPTAB_UNROLL
    for (int k = 0; k < held_packs<N>; ++k) {
      if (column(k) < width_) body(k, column(k));
    }
  }

  /// Calls `body(column)` for the thread's packs from its `begin`-th on.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each_from(int begin, const Body& body) const {
    DPTAB_NO_UNROLL
    for (Column at = column(begin); at < width_; at += lanes_ * N) body(at);
  }

  /// One pass: `body(value, column)` on what is held, then on `reload(column)` for the rest.
  template <class Value, class Reload, class Body>
  KOKKOS_FORCEINLINE_FUNCTION void pass(Held<Value, N>& held, const Reload& reload,
                                        const Body& body) const {
    each_held([&](int k, Column at) { body(held.at[k], at); });
    each_from(held_packs<N>, [&](Column at) {
      Value value = reload(at);
      body(value, at);
    });
  }

  /// Combines `value` over the row. The whole team calls it.
  template <class T, class Op>
  KOKKOS_FORCEINLINE_FUNCTION T reduce(const ReduceSlot<T>& slot, const T& value, Op op,
                                       CallSite site = CallSite::here()) const {
    if (lanes_ > Team::wave_size) return team_reduce(team_, slot, value, op, site);
    return wave_reduce(team_, value, op, lanes_, site);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Column column(int k) const { return first_ + k * lanes_ * N; }

  const Team& team_;
  Index row_;
  int lanes_;
  Column first_;
  Column width_;
};

/// Launches a kernel that is made from its arguments, a `RowGrid` and the slots that it lays out.
template <class Kernel, class Space, class Arguments>
void launch_rows(const Space& space, const char* name, const CallKind& kind,
                 const Arguments& arguments, Index rows, int width, const LaunchParams& wanted) {
  Problem problem{kind, rows, width};
  problem.pack = Kernel::pack;
  problem.largest_team = Kernel::max_team_size;
  launch_as_chosen(space, name, problem, wanted, [&](const LaunchParams& params) {
    const RowGrid grid(rows, width, params);
    ScratchLayout scratch;
    const Kernel kernel(arguments, grid, scratch, grid.team_size / SpaceTraits<Space>::wave_size);
    launch(space, name, {grid.teams(), grid.team_size, scratch.bytes()}, kernel);
  });
}

/// Launches `Kernel<T, N>` with 16-byte packs if the rows are aligned, else value by value.
template <template <class, int> class Kernel, class T, class Space, class Arguments>
void launch_rows(const Space& space, const char* name, const CallKind& kind,
                 const Arguments& arguments, Index rows, int width, const LaunchParams& wanted) {
  if (kind.aligned) {
    launch_rows<Kernel<T, pack_size<T>>>(space, name, kind, arguments, rows, width, wanted);
  } else {
    launch_rows<Kernel<T, 1>>(space, name, kind, arguments, rows, width, wanted);
  }
}

}  // namespace dptab::detail
