#pragma once

// What kernels have to tell the host: faults, and counts of atoms that deserve a warning.

#include <cfloat>
#include <cmath>
#include <dptab/core/array_ref.hpp>

#include "potential/model/from_core.hpp"

namespace dptab::potential::detail {

/// In the order in which `check` reports them, causes first.
enum Fault {
  bad_cell,
  bad_type,
  bad_row,
  bad_position,
  too_far,
  bad_fparam,
  bad_aparam,
  moved,
  bad_index,
  listed_twice,
  coincident,
  crowded,
  too_many_neighbours,
  before_pair_table,
  not_finite,
  tensor_not_finite,
  fault_kinds,
};

/// What was found in one frame.
struct Findings {
  std::uint64_t faults[fault_kinds];  ///< 0, or (atom + 1) << 32 and a detail
  std::uint64_t truncated_atoms;
  std::uint64_t close_atoms;
  std::uint64_t closer_than_training;
  std::uint64_t beyond_stored_tables;

  KOKKOS_FORCEINLINE_FUNCTION bool any_fault() const {
    std::uint64_t any = 0;
    for (const std::uint64_t fault : faults) any |= fault;
    return any != 0;
  }
};

struct StatusWords {
  Findings single;              ///< of a system that is no batch
  std::uint64_t close_centres;  ///< of the current chunk
  Findings* frames;             ///< (frames) of a batch, or null
  const std::int32_t* frame_of_atom;

  KOKKOS_FORCEINLINE_FUNCTION Findings& of_frame(Index frame) {
    return frames != nullptr ? frames[frame] : single;
  }
  KOKKOS_FORCEINLINE_FUNCTION Findings& of_atom(Index atom) {
    return frames != nullptr ? frames[frame_of_atom[atom]] : single;
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void report(const Team& team, Fault fault, Index atom,
                                          std::int32_t detail = 0) {
    team.store_relaxed(&of_atom(atom).faults[fault], static_cast<std::uint64_t>(atom + 1) << 32 |
                                                         static_cast<std::uint32_t>(detail));
  }

  /// Adds one to `counter`, and returns what it held.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION static std::uint64_t count(const Team& team, std::uint64_t& counter) {
    return team.fetch_add(&counter, std::uint64_t{1});
  }
};

/// The search refuses more sites than this in a cube as wide as its radius. No model has slots for
/// them, and the search would take a time that grows with their square.
inline constexpr int max_sites_in_a_cube = 8192;

KOKKOS_FORCEINLINE_FUNCTION bool is_finite(double value) { return fabs(value) <= DBL_MAX; }

}  // namespace dptab::potential::detail
