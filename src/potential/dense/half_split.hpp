#pragma once

// How a float goes to a matrix unit: scaled into the range of 16-bit floats, and as two of them.

#include "descriptor/team/tile_product.hpp"
#include "potential/model/from_core.hpp"

namespace dptab::potential::detail {

/// From this magnitude on, both a scale and its inverse are normal floats.
inline constexpr float smallest_half_scaled = 0x1p-112F;

/// The power of two that `largest` is 2^14 to 2^15 times.
struct HalfScale {
  float scale;
  float inverse;

  KOKKOS_FORCEINLINE_FUNCTION explicit HalfScale(float largest) {
    const std::uint32_t power = (bit_cast<std::uint32_t>(largest) & float_infinity) - (14U << 23);
    scale = bit_cast<float>(power);
    inverse = bit_cast<float>((254U << 23) - power);
  }
};

/// Two scaled floats, each as the sum of a high and a low part.
struct SplitPair {
  HalfPair high;
  HalfPair low;

  KOKKOS_FORCEINLINE_FUNCTION SplitPair(float first, float second) {
    const Pack<Half, 2> rounded = narrow_pair<Half>(first, second);
    high = bit_cast<HalfPair>(rounded);
    low = bit_cast<HalfPair>(
        narrow_pair<Half>(first - widen(rounded[0]), second - widen(rounded[1])));
  }
};

}  // namespace dptab::potential::detail
