#pragma once

#include <dptab/core/array_ref.hpp>

namespace dptab {

/// What all three se_a passes read.
template <class Real, class MemorySpace = Kokkos::HostSpace>
struct SeAInputs {
  ArrayRef<const Real, 2, MemorySpace> em_x{};       ///< (nloc, nnei)
  ArrayRef<const Real, 3, MemorySpace> em{};         ///< (nloc, nnei, basis): 4, 9, 16 or 25
  ArrayRef<const Real, 3, MemorySpace> two_embed{};  ///< (nloc, nnei, width), optional
  bool is_sorted = false;                            ///< fold the padding at the end of each row
};

/// One array per se_a input and shaped like it: the results of grad or, with a const T, the
/// direction of grad_grad. `two_embed` is given exactly when the input is.
template <class T, class MemorySpace = Kokkos::HostSpace>
struct SeADerivatives {
  ArrayRef<T, 2, MemorySpace> em_x{};
  ArrayRef<T, 3, MemorySpace> em{};
  ArrayRef<T, 3, MemorySpace> two_embed{};
};

}  // namespace dptab
