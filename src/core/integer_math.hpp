#pragma once

#include <cstdint>
#include <dptab/core/kokkos_compat.hpp>

namespace dptab::detail {

template <class I, class J>
KOKKOS_FORCEINLINE_FUNCTION constexpr auto divide_up(I count, J divisor) {
  return (count + divisor - 1) / divisor;
}

template <class I>
KOKKOS_FORCEINLINE_FUNCTION constexpr I round_up(I count, I multiple) {
  return divide_up(count, multiple) * multiple;
}

/// The size of the parts when `count` is split evenly into the fewest parts of at most `most`.
constexpr int even_share(int count, int most) { return divide_up(count, divide_up(count, most)); }

/// `std::min` by value, for device code.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

/// The smallest power of two that is at least `count`, or `limit` if that is less.
KOKKOS_FORCEINLINE_FUNCTION constexpr int power_of_two_for(std::int64_t count, int limit) {
  int power = 1;
  while (power < count && power < limit) power *= 2;
  return power;
}

/// Null counts as aligned, so that omitted arguments do not decide.
template <class... T>
bool aligned_to_16_bytes(const T*... pointers) {
  return ((reinterpret_cast<std::uintptr_t>(pointers) % 16 == 0) && ...);
}

}  // namespace dptab::detail
