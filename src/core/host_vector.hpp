#pragma once

// Explicit vectors, for the few CPU loops that must keep their sums in registers. A portable build
// has a copy of such a loop for each width, and takes the widest that the CPU offers.

#include <algorithm>
#include <cstring>
#include <type_traits>

#define DPTAB_HOST_INLINE inline __attribute__((always_inline))

namespace dptab::detail {

template <class Real, int Bytes>
struct VectorType {
  typedef Real type __attribute__((vector_size(Bytes)));  // NOLINT(modernize-use-using)
};

/// How a vector is passed depends on the CPU, so only a `DPTAB_HOST_INLINE` function may take or
/// return one by value.
template <class Real, int Bytes>
using HostVector = typename VectorType<Real, Bytes>::type;

template <int Bytes, class Real>
DPTAB_HOST_INLINE HostVector<Real, Bytes> load_vector(const Real* from) {
  HostVector<Real, Bytes> vector;
  std::memcpy(&vector, from, Bytes);
  return vector;
}

template <class Real, class Vector>
DPTAB_HOST_INLINE void store_vector(Real* to, const Vector& vector) {
  std::memcpy(to, &vector, sizeof vector);
}

template <class Real, class Vector>
DPTAB_HOST_INLINE Real sum_of_lanes(const Vector& vector) {
  if constexpr (sizeof(Vector) == sizeof(Real)) {
    return vector[0];
  } else if constexpr (sizeof(Vector) == 2 * sizeof(Real)) {
    return vector[0] + vector[1];
  } else {
    HostVector<Real, sizeof(Vector) / 2> halves[2];
    std::memcpy(halves, &vector, sizeof vector);
    return sum_of_lanes<Real>(halves[0] + halves[1]);
  }
}

/// Tests lower this to run the loops of other CPUs.
inline int most_vector_bytes = 64;

template <int Bytes>
using VectorBytes = std::integral_constant<int, Bytes>;

#if defined(__x86_64__)
inline int widest_vector_bytes() {
  const bool has_32 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool has_64 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
  return std::min(has_64 ? 64 : has_32 ? 32 : 16, most_vector_bytes);
}

template <class Body>
__attribute__((target("avx2,fma,avx512f,avx512vl,avx512dq"), flatten)) void with_64_bytes(
    const Body& body) {
  body(VectorBytes<64>{});
}

template <class Body>
__attribute__((target("avx2,fma"), flatten)) void with_32_bytes(const Body& body) {
  body(VectorBytes<32>{});
}
#else
inline int widest_vector_bytes() { return 16; }
#endif

/// Calls `body(VectorBytes<bytes>)`, compiled for such vectors. `bytes` is a `widest_vector_bytes`.
template <class Body>
__attribute__((flatten)) void with_vectors_of([[maybe_unused]] int bytes, const Body& body) {
#if defined(__x86_64__)
  if (bytes == 64) return with_64_bytes(body);
  if (bytes == 32) return with_32_bytes(body);
#endif
  body(VectorBytes<16>{});
}

}  // namespace dptab::detail
