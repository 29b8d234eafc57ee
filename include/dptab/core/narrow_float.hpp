#pragma once

// 16- and 8-bit scalars. They only store values: `widen` them to compute and `narrow` the result.

#include <cstdint>
#include <dptab/core/team_types.hpp>
#include <type_traits>

namespace dptab {

/// IEEE binary16.
struct Half {
  std::uint16_t bits;
};

/// The upper half of a float.
struct BFloat16 {
  std::uint16_t bits;
};

/// OCP E4M3FN: no infinity, and 448 is the largest value.
struct Float8 {
  std::uint8_t bits;
};

/// The type in which arrays of T are computed.
template <class T>
using Arithmetic = std::conditional_t<std::is_same_v<T, double>, double, float>;

namespace detail {

/// A float with few bits, without its sign. No branches, so that CPU loops vectorise.
template <int MantissaBits, int Bias>
struct SmallFormat {
  static constexpr int dropped_bits = 23 - MantissaBits;
  static constexpr std::uint32_t rebias = std::uint32_t{127 - Bias} << 23;
  static constexpr std::uint32_t smallest_normal = rebias + (1U << 23);
  /// The float whose last place is worth the smallest subnormal.
  static constexpr std::uint32_t subnormal_anchor = smallest_normal + (dropped_bits << 23);

  KOKKOS_FORCEINLINE_FUNCTION static std::uint32_t decode(std::uint32_t code) {
    const float subnormal =
        bit_cast<float>(subnormal_anchor + code) - bit_cast<float>(+subnormal_anchor);
    return code < (1U << MantissaBits) ? bit_cast<std::uint32_t>(subnormal)
                                       : (code << dropped_bits) + rebias;
  }

  /// Rounds to nearest even, as if the exponent had no upper limit.
  KOKKOS_FORCEINLINE_FUNCTION static std::uint32_t encode(std::uint32_t bits) {
    const float anchored = bit_cast<float>(bits) + bit_cast<float>(+subnormal_anchor);
    const std::uint32_t bump = (1U << (dropped_bits - 1)) - 1 + ((bits >> dropped_bits) & 1U);
    return bits < smallest_normal ? bit_cast<std::uint32_t>(anchored) - subnormal_anchor
                                  : (bits - rebias + bump) >> dropped_bits;
  }
};

using HalfFormat = SmallFormat<10, 15>;
using Float8Format = SmallFormat<3, 7>;
inline constexpr std::uint32_t float_magnitude = 0x7fffffffU;
inline constexpr std::uint32_t float_infinity = 0x7f800000U;

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T narrow_in_software(float value) {
  const auto bits = bit_cast<std::uint32_t>(value);
  const std::uint32_t magnitude = bits & float_magnitude;
  const std::uint32_t sign = bits ^ magnitude;
  const bool is_nan = magnitude > float_infinity;
  if constexpr (std::is_same_v<T, BFloat16>) {
    const std::uint32_t code = (bits + 0x7fffU + ((bits >> 16) & 1U)) >> 16;
    return {static_cast<std::uint16_t>(is_nan ? 0x7fffU : code)};
  } else if constexpr (std::is_same_v<T, Half>) {
    const std::uint32_t code = HalfFormat::encode(magnitude);
    const std::uint32_t limited = (code < 0x7c00U ? code : 0x7c00U) | sign >> 16;
    return {static_cast<std::uint16_t>(is_nan ? 0x7fffU : limited)};
  } else if constexpr (std::is_same_v<T, Float8>) {
    const std::uint32_t code = Float8Format::encode(magnitude);
    const std::uint32_t limited = (code < 0x7eU ? code : 0x7eU) | sign >> 24;
    return {static_cast<std::uint8_t>(is_nan ? 0x7fU : limited)};
  } else {
    static_assert(std::is_same_v<T, std::int8_t>, "dptab::narrow does not know this type");
    // The last place of 1.5 * 2^23 is worth 1, so adding it rounds to an integer.
    constexpr std::uint32_t anchor = 0x4b400000U;
    constexpr std::uint32_t limit = 0x42fe0000U;  // 127
    const auto limited = bit_cast<float>((magnitude < limit ? magnitude : limit) | sign);
    const auto code = bit_cast<std::uint32_t>(limited + bit_cast<float>(+anchor));
    return bit_cast<std::int8_t>(static_cast<std::uint8_t>(is_nan ? 0U : code));
  }
}

/// Two conversions, which NVIDIA GPUs do in one instruction.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Pack<T, 2> narrow_pair(float low, float high) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (sizeof(T) == 2) {
    std::uint32_t pair;
    if constexpr (std::is_same_v<T, Half>) {
      asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    } else {
      asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    }
    return bit_cast<Pack<T, 2>>(pair);
  } else if constexpr (std::is_same_v<T, std::int8_t>) {
    return {{static_cast<T>(max(-127, min(127, __float2int_rn(low)))),
             static_cast<T>(max(-127, min(127, __float2int_rn(high))))}};
  } else if constexpr (__CUDA_ARCH__ >= 890) {
    std::uint16_t pair;
    asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(high), "f"(low));
    return bit_cast<Pack<T, 2>>(pair);
  } else
#endif
  {
    return {{narrow_in_software<T>(low), narrow_in_software<T>(high)}};
  }
}

}  // namespace detail

/// The exact value of a stored scalar.
KOKKOS_FORCEINLINE_FUNCTION double widen(double value) { return value; }
KOKKOS_FORCEINLINE_FUNCTION float widen(float value) { return value; }
KOKKOS_FORCEINLINE_FUNCTION float widen(std::int8_t value) { return value; }

KOKKOS_FORCEINLINE_FUNCTION float widen(BFloat16 value) {
  return detail::bit_cast<float>(std::uint32_t{value.bits} << 16);
}

KOKKOS_FORCEINLINE_FUNCTION float widen(Half value) {
#if defined(__CUDA_ARCH__)
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
  return wide;
#elif defined(__HIP_DEVICE_COMPILE__)
  return detail::bit_cast<_Float16>(value);
#else
  const std::uint32_t code = value.bits & 0x7fffU;
  const std::uint32_t special = code >= 0x7c00U ? detail::float_infinity : 0U;
  const std::uint32_t sign = (value.bits ^ code) << 16;
  return detail::bit_cast<float>(detail::HalfFormat::decode(code) | special | sign);
#endif
}

KOKKOS_FORCEINLINE_FUNCTION float widen(Float8 value) {
  const std::uint32_t code = value.bits & 0x7fU;
  const std::uint32_t special = code == 0x7fU ? detail::float_infinity : 0U;
  const std::uint32_t sign = (value.bits ^ code) << 24;
  return detail::bit_cast<float>(detail::Float8Format::decode(code) | special | sign);
}

/// Rounds to the nearest T, ties to even. `Half` and `BFloat16` overflow to infinity; `Float8`
/// saturates at 448 and `std::int8_t` at 127, on both sides. NaN stays NaN, or is 0 as an integer.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T narrow(Arithmetic<T> value) {
  if constexpr (std::is_floating_point_v<T>) {
    return value;
  } else {
#if defined(__CUDA_ARCH__)
    return detail::narrow_pair<T>(value, 0.0F)[0];
#else
    return detail::narrow_in_software<T>(value);
#endif
  }
}

}  // namespace dptab
