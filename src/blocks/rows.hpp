#pragma once

// What all operations on the rows of a matrix share, on every space.

#include <dptab/core/argument_check.hpp>
#include <dptab/core/error.hpp>
#include <dptab/core/narrow_float.hpp>

#include "core/instantiate.hpp"

#define DPTAB_FOR_EACH_ROW_TYPE(X, Space) \
  X(Space, double) X(Space, float) X(Space, Half) X(Space, BFloat16)

namespace dptab::detail {

inline constexpr Leeway strided{true, false};
inline constexpr Leeway strided_in_place{true, true};

/// A matrix with contiguous rows; null if it was omitted.
template <class T>
struct Rows {
  T* data = nullptr;
  Index stride = 0;

  KOKKOS_FORCEINLINE_FUNCTION bool given() const { return data != nullptr; }
  KOKKOS_FORCEINLINE_FUNCTION T* operator[](Index row) const { return data + row * stride; }

  /// Whether every row starts at a multiple of `bytes`.
  bool aligned_to(std::size_t bytes) const {
    return (reinterpret_cast<std::uintptr_t>(data) | stride * sizeof(T)) % bytes == 0;
  }
};

template <class T, class MemorySpace>
Rows<T> rows_of(const ArrayRef<T, 2, MemorySpace>& array) {
  if (array.size() == 0) return {};
  return {array.data(), array.extent(0) > 1 ? array.stride(0) : 0};
}

/// Whether rows of `width` values can be moved 16 bytes at a time.
template <class T, class... Matrices>
bool rows_are_packed(int width, const Matrices&... matrices) {
  return width % pack_size<T> == 0 && (matrices.aligned_to(16) && ...);
}

/// Columns are counted in 32 bits, with room to step past the end.
inline int checked_width(const char* operation, Index width) {
  constexpr Index limit = Index{1} << 30;
  if (width > limit) fail(operation, "a row may hold at most ", limit, " values, got ", width);
  return static_cast<int>(width);
}

template <class Real>
Real checked_eps(const char* operation, double eps) {
  if (!(eps >= 0 && eps <= std::numeric_limits<Real>::max())) {
    fail(operation, "eps must be finite and not negative, got ", eps);
  }
  return static_cast<Real>(eps);
}

/// Several sums that one reduction carries.
template <class Real, int Count>
struct Sums {
  Real of[Count];

  KOKKOS_FORCEINLINE_FUNCTION Sums operator+(Sums other) const {
    DPTAB_UNROLL
    for (int i = 0; i < Count; ++i) other.of[i] += of[i];
    return other;
  }
};

}  // namespace dptab::detail
