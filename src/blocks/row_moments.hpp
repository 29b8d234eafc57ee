#pragma once

#include <cmath>

#include "blocks/row_host.hpp"

namespace dptab::detail {

/// The statistics of a normalized row. The mean is held in two parts, a first estimate and the mean
/// of what that leaves, so that a row such as 1000 + noise keeps the digits of its noise.
template <class Real>
struct RowMoments {
  Real estimate;
  Real correction;
  Real inverse_deviation;

  /// From the means of d and d^2, where d = h - estimate. RMSNorm passes 0 for the first two.
  KOKKOS_FORCEINLINE_FUNCTION static RowMoments from(Real estimate, Real mean, Real mean_square,
                                                     Real eps) {
    const Real difference = mean_square - mean * mean;
    const Real variance = difference < 0 ? 0 : difference;
    // Squares that overflowed must give NaN, not a row of zeros.
    const Real nan_if_infinite = variance * 0;
    return {estimate, mean, 1 / std::sqrt(variance + eps) + nan_if_infinite};
  }

  KOKKOS_FORCEINLINE_FUNCTION Real standardize(Real h) const {
    return (h - estimate - correction) * inverse_deviation;
  }
};

/// The derivative by a value before it was standardized to z, from the derivative g by z and the
/// row's means of g and of g z.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real before_standardizing(Real g, Real z, Real mean_g, Real mean_gz,
                                                      Real inverse_deviation) {
  return (g - mean_g - z * mean_gz) * inverse_deviation;
}

template <class T, class Real = Arithmetic<T>>
RowMoments<Real> moments_on_host(const T* h, int width, bool centered, Real eps) {
  const auto count = static_cast<Real>(width);
  Real estimate = 0;
  Real mean = 0;
  if (centered) {
    estimate = sum_over_row<Real>(width, [=](int i) { return widen(h[i]); }) / count;
    mean = sum_over_row<Real>(width, [=](int i) { return widen(h[i]) - estimate; }) / count;
  }
  const Real squares = sum_over_row<Real>(width, [=](int i) {
    const Real d = widen(h[i]) - estimate;
    return d * d;
  });
  return RowMoments<Real>::from(estimate, mean, squares / count, eps);
}

}  // namespace dptab::detail
