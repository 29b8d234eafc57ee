#pragma once

// RMSNorm and LayerNorm of the rows of a matrix of double, float, `Half` or `BFloat16`. Rows may be
// strided, and an output matrix of T may be an input matrix. Calls are ordered on `space` and do
// not block; see docs/blocks.md.

#include <dptab/blocks/quantize.hpp>

namespace dptab {

template <class T, class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
struct NormInputs {
  ArrayRef<const T, 2, MemorySpace> x{};         ///< (rows, width)
  ArrayRef<const T, 1, MemorySpace> gamma{};     ///< (width)
  ArrayRef<const T, 1, MemorySpace> beta{};      ///< (width), optional
  ArrayRef<const T, 2, MemorySpace> residual{};  ///< (rows, width), optional: added to x first
  ArrayRef<const Arithmetic<T>, 1, MemorySpace> smooth_scale{};  ///< (width), optional
  double eps = 1e-5;
};

/// Either `out`, or `q` and `scale`.
template <class T, class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
struct NormOutputs {
  ArrayRef<T, 2, MemorySpace> out{};           ///< (rows, width)
  ArrayRef<T, 2, MemorySpace> residual_out{};  ///< x + residual; given exactly when that is
  QuantizedRef<MemorySpace> q{};               ///< (rows, width)
  ArrayRef<float, 1, MemorySpace> scale{};     ///< (rows)
  Rounding rounding = Rounding::nearest_even;  ///< of `q`
};

template <class T, class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
struct NormBackwardInputs {
  /// (rows, width): what was normalized, which is `residual_out` if a residual was added.
  ArrayRef<const T, 2, MemorySpace> x{};
  ArrayRef<const T, 1, MemorySpace> gamma{};           ///< (width)
  ArrayRef<const T, 2, MemorySpace> dy{};              ///< the gradient at `out`
  ArrayRef<const T, 2, MemorySpace> d_residual_out{};  ///< optional: added to `dx`
  double eps = 1e-5;
};

template <class T, class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
struct NormGradients {
  ArrayRef<T, 2, MemorySpace> dx{};  ///< (rows, width); also the gradient at `residual`
  ArrayRef<Arithmetic<T>, 1, MemorySpace> dgamma{};  ///< (width), optional; needs `statistics`
  ArrayRef<Arithmetic<T>, 1, MemorySpace> dbeta{};   ///< (width), optional
  /// (rows, 2), optional: each row's mean (0 for RMSNorm) and 1 / sqrt(variance + eps).
  ArrayRef<Arithmetic<T>, 2, MemorySpace> statistics{};
};

/// y = (h / sqrt(mean(h^2) + eps) * gamma + beta) * smooth_scale, with h = x + residual.
template <class Space, class T>
void rms_norm(const Space& space, const NormInputs<T, typename Space::memory_space>& inputs,
              const NormOutputs<T, typename Space::memory_space>& outputs,
              const LaunchParams& params = {});

/// As `rms_norm`, with h - mean(h) in the place of h.
template <class Space, class T>
void layer_norm(const Space& space, const NormInputs<T, typename Space::memory_space>& inputs,
                const NormOutputs<T, typename Space::memory_space>& outputs,
                const LaunchParams& params = {});

/// The gradients of `rms_norm` without `smooth_scale` and quantization. With `dgamma` or `dbeta`,
/// `dx` needs memory of its own.
template <class Space, class T>
void rms_norm_backward(const Space& space,
                       const NormBackwardInputs<T, typename Space::memory_space>& inputs,
                       const NormGradients<T, typename Space::memory_space>& gradients,
                       const LaunchParams& params = {});

/// The same for `layer_norm`.
template <class Space, class T>
void layer_norm_backward(const Space& space,
                         const NormBackwardInputs<T, typename Space::memory_space>& inputs,
                         const NormGradients<T, typename Space::memory_space>& gradients,
                         const LaunchParams& params = {});

}  // namespace dptab
