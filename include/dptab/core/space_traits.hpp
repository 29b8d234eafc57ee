#pragma once

#include <dptab/core/kokkos_compat.hpp>

namespace dptab {

/// How dptab runs on an execution space. CPU spaces get vectorised loops. A specialisation with
/// `uses_teams` gets team kernels and provides `wave_size`, `compute_units(space)` and
/// `run(space, label, grid, functor)`.
template <class Space>
struct SpaceTraits {
  static constexpr bool uses_teams = false;
};

namespace detail {

/// The Kokkos instance that orders allocations and copies for `space`.
template <class Space>
const typename Space::execution_space& kokkos_instance(const Space& space) {
  return space;
}

}  // namespace detail
}  // namespace dptab
