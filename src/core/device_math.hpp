#pragma once

// Functions whose best form differs between CPUs and GPUs.

#include <cmath>
#include <dptab/core/narrow_float.hpp>
#include <limits>

namespace dptab::detail {

/// 1 / x for x from 1 to 2. A GPU's division has a branch, which keeps it from overlapping with
/// others.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real reciprocal(Real x) {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  const Real y = __fdividef(1, static_cast<float>(x));
  const Real error = 1 - x * y;
  return y + y * (error + error * error);
#else
  return 1 / x;
#endif
}

KOKKOS_FORCEINLINE_FUNCTION double inverse_sqrt(double x) {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  return rsqrt(x);
#else
  return 1 / std::sqrt(x);
#endif
}

KOKKOS_FORCEINLINE_FUNCTION float inverse_sqrt(float x) {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  // The instruction is off by up to two units in the last place, which a Newton step mends.
  const float y = rsqrtf(x);
  return y + 0.5F * y * (1 - x * y * y);
#else
  return 1 / std::sqrt(x);
#endif
}

template <class Real, int Power>
inline constexpr Real inverse_factorial = inverse_factorial<Real, Power - 1> / Power;
template <class Real>
inline constexpr Real inverse_factorial<Real, 0> = 1;

/// The terms `Power` to `Degree` of the Taylor series of exp(r), over r^Power.
template <int Power, int Degree, class Real>
KOKKOS_FORCEINLINE_FUNCTION Real exp_series(Real r) {
  if constexpr (Power == Degree) {
    return inverse_factorial<Real, Degree>;
  } else {
    return inverse_factorial<Real, Power> + r * exp_series<Power + 1, Degree>(r);
  }
}

/// exp(x) for x <= 0 or NaN, to about one unit in the last place; results that would be subnormal
/// are 0. Compilers vectorise `std::exp` only under -ffast-math, which would lose NaN and infinity.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real exp_of_nonpositive(Real x) {
  using Limits = std::numeric_limits<Real>;
  using Word = std::conditional_t<sizeof(Real) == 8, std::uint64_t, std::uint32_t>;
  constexpr int mantissa_bits = Limits::digits - 1;
  constexpr int degree = sizeof(Real) == 8 ? 13 : 7;
  constexpr double ln2 = 0.693147180559945309417232121458;
  // Few enough bits that its product with any exponent is exact.
  constexpr Real ln2_high = 0.693359375;
  constexpr auto ln2_low = static_cast<Real>(-2.121944400546905827678785418234e-4);
  constexpr auto log2_e = static_cast<Real>(1 / ln2);
  constexpr auto lowest = static_cast<Real>((Limits::min_exponent - 1) * ln2);
  // Adding this leaves the biased exponent of the result in the low bits.
  constexpr Real anchor = Real(Word{3} << (mantissa_bits - 1)) + (Limits::max_exponent - 1);

  const Real anchored = x * log2_e + anchor;
  const Real exponent = anchored - anchor;
  const Real remainder = x - exponent * ln2_high - exponent * ln2_low;
  const auto power_of_two = bit_cast<Real>(bit_cast<Word>(anchored) << mantissa_bits);
  const Real result = exp_series<0, degree>(remainder) * power_of_two;
  return bit_cast<Real>(bit_cast<Word>(result) & (x < lowest ? Word{0} : ~Word{0}));
}

}  // namespace dptab::detail
