#pragma once

// The arithmetic of quantization, for the normalizations and the groups, on GPUs and CPUs.

#include <cfloat>
#include <cmath>
#include <dptab/blocks/quantize.hpp>

#include "blocks/row_host.hpp"
#include "blocks/row_team.hpp"

namespace dptab::detail {

/// The bits of |value|. As integers they order like the magnitudes, with NaN above all.
template <class Real>
using Magnitude = std::conditional_t<sizeof(Real) == 8, std::int64_t, std::int32_t>;

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Magnitude<Real> larger_magnitude(Magnitude<Real> so_far, Real value) {
  constexpr auto all_but_sign = ~std::make_unsigned_t<Magnitude<Real>>{0} >> 1;
  const Magnitude<Real> own = bit_cast<Magnitude<Real>>(value) & Magnitude<Real>{all_but_sign};
  return own > so_far ? own : so_far;
}

/// A float that any later rounding treats as it would treat `value`: inexact results are made odd.
KOKKOS_FORCEINLINE_FUNCTION float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  const double back = nearest;
  const std::uint32_t toward_zero =
      bit_cast<std::uint32_t>(nearest) - (std::fabs(back) > std::fabs(value) ? 1U : 0U);
  return bit_cast<float>(toward_zero | (back != value ? 1U : 0U));
}

/// Drops the bits that Q cannot hold, so that rounding to nearest then changes nothing.
template <class Q>
KOKKOS_FORCEINLINE_FUNCTION float truncate_for(float value) {
  if constexpr (std::is_same_v<Q, Float8>) {
    constexpr float subnormals_per_unit = 512;
    constexpr std::uint32_t kept = ~0U << Float8Format::dropped_bits;
    const float on_grid = truncf(value * subnormals_per_unit) / subnormals_per_unit;
    return bit_cast<float>(bit_cast<std::uint32_t>(on_grid) & kept);
  } else {
    return truncf(value);
  }
}

/// Correctly rounded quotients by one scale, at a third of the cost of a GPU's division.
class Divider {
 public:
  KOKKOS_FORCEINLINE_FUNCTION explicit Divider(float scale)
      : scale_(scale),
        boost_(scale < 0x1p-64F ? 0x1p64F : 1.0F),
        boosted_(scale > FLT_MAX ? FLT_MAX : scale * boost_),
        reciprocal_(1.0F / (scale * boost_)) {}

  KOKKOS_FORCEINLINE_FUNCTION float operator()(float value) const {
    const float numerator = value * boost_;
    const float estimate = numerator * reciprocal_;
    const float excess = fmaf(estimate, boosted_, -numerator);
    return fmaf(-excess, reciprocal_, estimate);
  }

  KOKKOS_FORCEINLINE_FUNCTION float operator()(double value) const {
    return round_to_odd(value / scale_);
  }

 private:
  float scale_;
  float boost_;  ///< keeps the reciprocal of a tiny scale finite
  float boosted_;
  float reciprocal_;
};

/// Where quantized values go, and in which format.
struct Quantizer {
  Rows<std::uint8_t> q;
  bool fp8 = false;
  bool truncates = false;

  template <class MemorySpace>
  static Quantizer into(const QuantizedRef<MemorySpace>& array, Rounding rounding) {
    return {rows_of(array.bytes()), array.is_fp8(), rounding == Rounding::toward_zero};
  }

  KOKKOS_FORCEINLINE_FUNCTION float largest() const { return fp8 ? 448.0F : 127.0F; }

  template <class Team, class Real, int N>
  KOKKOS_FORCEINLINE_FUNCTION void store(const Team& team, std::uint8_t* address,
                                         const Pack<Real, N>& values, const Divider& divide) const {
    Pack<float, N> quotients;
    DPTAB_UNROLL
    for (int j = 0; j < N; ++j) quotients[j] = divide(values[j]);
    if (fp8) {
      store_as<Float8>(team, address, quotients);
    } else {
      store_as<std::int8_t>(team, address, quotients);
    }
  }

  /// The CPU's loop over at most one chunk.
  template <class T>
  void store_chunk(std::uint8_t* address, const T* values, int count, float scale) const {
    float quotients[chunk_length];
    DPTAB_SIMD
    for (int i = 0; i < count; ++i) {
      if constexpr (std::is_same_v<T, double>) {
        quotients[i] = round_to_odd(values[i] / scale);
      } else {
        quotients[i] = widen(values[i]) / scale;
      }
    }
    if (fp8) {
      store_chunk_as<Float8>(address, quotients, count);
    } else {
      store_chunk_as<std::int8_t>(address, quotients, count);
    }
  }

 private:
  template <class Q, class Team, int N>
  KOKKOS_FORCEINLINE_FUNCTION void store_as(const Team& team, std::uint8_t* address,
                                            Pack<float, N> quotients) const {
    if (truncates) {
      DPTAB_UNROLL
      for (int j = 0; j < N; ++j) quotients[j] = truncate_for<Q>(quotients[j]);
    }
    store_narrow(team, reinterpret_cast<Q*>(address), quotients);
  }

  template <class Q>
  void store_chunk_as(std::uint8_t* address, float* quotients, int count) const {
    if (truncates) {
      DPTAB_SIMD
      for (int i = 0; i < count; ++i) quotients[i] = truncate_for<Q>(quotients[i]);
    }
    DPTAB_SIMD
    for (int i = 0; i < count; ++i) address[i] = bit_cast<std::uint8_t>(narrow<Q>(quotients[i]));
  }
};

/// The largest magnitude of `count` values on a CPU.
template <class T>
Magnitude<Arithmetic<T>> largest_magnitude(Magnitude<Arithmetic<T>> so_far, const T* values,
                                           int count) {
  for (int i = 0; i < count; ++i) so_far = larger_magnitude(so_far, widen(values[i]));
  return so_far;
}

}  // namespace dptab::detail
