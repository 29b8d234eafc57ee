#pragma once

#include "potential/dense/tiled_network.hpp"

namespace dptab::potential::detail {

/// Whether `Space` has matrix units for `Real`. The checker runs their kernels too.
template <class Space, class Real>
constexpr bool has_tiles_for() {
#ifdef DPTAB_HAS_GPU
  if (std::is_same_v<Space, GpuSpace> && std::is_same_v<Real, double>) return gpu_has_matrix_unit;
#endif
  return multiplies_tiles<Space>();
}

}  // namespace dptab::potential::detail
