#pragma once

// The one place that decides the launch parameters of the descriptor kernels. Each function checks
// what the caller has chosen and fills in the rest.

#include <dptab/core/launch_params.hpp>
#include <dptab/core/space_traits.hpp>

#include "descriptor/arrays.hpp"

namespace dptab::detail {

struct Problem {
  const char* operation;
  int wave_size;
  int compute_units;
  Index atoms;
  int per_atom;
  int packs;  ///< the width, in units of what a lane takes at once
  int pack_bytes;
  int width;
  bool matrix_unit;
  int rank = 0;  ///< of a reduced table, if the call can work on its basis functions
};

template <class Space, class Real>
Problem problem_of(const Space& space, const char* operation, const Lookups<Real>& in,
                   int channels_per_pack) {
  using Traits = SpaceTraits<Space>;
  return {operation,
          Traits::wave_size,
          Traits::compute_units(space),
          in.atoms,
          in.per_atom,
          in.table.width / channels_per_pack,
          channels_per_pack * static_cast<int>(sizeof(Real)),
          in.table.width,
          gpu_has_matrix_unit};
}

/// Whether a plain se_a forward is so small that latency decides, and the caller has chosen
/// nothing.
bool has_few_slots(const Problem& problem, const LaunchParams& wanted);
/// `plain` says that it is the forward pass with a basis of 4 and no `two_embed`.
LaunchParams choose_se_a_sum(const Problem& problem, const LaunchParams& wanted, bool plain);
/// `plain` says that the basis is 4, with whole packs and no `two_embed`.
LaunchParams choose_se_a_grad(const Problem& problem, const LaunchParams& wanted, bool plain);
LaunchParams choose_pointwise_rows(const Problem& problem, const LaunchParams& wanted);
LaunchParams choose_pointwise_grad(const Problem& problem, const LaunchParams& wanted);
LaunchParams choose_se_t_sum(const Problem& problem, const LaunchParams& wanted);
LaunchParams choose_se_t_grad(const Problem& problem, const LaunchParams& wanted);

}  // namespace dptab::detail
