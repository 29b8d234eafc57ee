#pragma once

#include <cmath>
#include <dptab/core/kokkos_compat.hpp>

namespace dptab::detail {

/// What to subtract before `exp`. A fully masked row would otherwise give infinity - infinity.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real softmax_shift(Real largest) {
  return largest == -Real{INFINITY} ? 0 : largest;
}

/// Only a fully masked row sums to zero.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real softmax_factor(Real sum) {
  return sum == 0 ? 0 : 1 / sum;
}

}  // namespace dptab::detail
