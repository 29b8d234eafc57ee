#pragma once

// The vocabulary that kernels and every implementation of the team interface share.

#include <cstddef>
#include <cstdint>
#include <dptab/core/kokkos_compat.hpp>
#include <type_traits>

namespace dptab {

/// Where a team operation stands in the source. Only the checker reads it.
struct CallSite {
  const char* file;
  int line;

  KOKKOS_FORCEINLINE_FUNCTION static constexpr CallSite here(const char* file = __builtin_FILE(),
                                                             int line = __builtin_LINE()) {
    return {file, line};
  }
};

/// One bit per lane, lane 0 lowest.
using LaneMask = std::uint64_t;

/// What the cache should expect of a global load or store.
enum class Access {
  normal,
  streaming,  ///< touched once
  constant,   ///< loads only: nothing writes it while the kernel runs
  settled,    ///< loads only: nor does the previous kernel, so a prologue may read it
};

/// N values that move as one aligned access when they fill 16 bytes or fewer.
template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Pack {
  T values[N];
  KOKKOS_FORCEINLINE_FUNCTION T& operator[](int i) { return values[i]; }
  KOKKOS_FORCEINLINE_FUNCTION const T& operator[](int i) const { return values[i]; }
};

/// How many values of T fill 16 bytes.
template <class T>
inline constexpr int pack_size = 16 / static_cast<int>(sizeof(T));

/// A typed stretch of a team's scratch memory, handed out by `ScratchLayout`.
template <class T>
struct ScratchSlot {
  int offset = 0;  ///< in bytes
  int count = 0;
};

/// The slot of `team_reduce`. It is a type of its own so that no kernel uses it for anything else.
template <class T>
struct ReduceSlot {
  ScratchSlot<T> per_wave;
};

/// Lays out a kernel's scratch on the host, before the launch.
class ScratchLayout {
 public:
  template <class T>
  ScratchSlot<T> add(int count) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= alignment);
    const ScratchSlot<T> slot{bytes_, count};
    bytes_ += (count * static_cast<int>(sizeof(T)) + alignment - 1) / alignment * alignment;
    return slot;
  }

  template <class T>
  ReduceSlot<T> add_reduction(int waves) {
    return {add<T>(waves)};
  }

  int bytes() const { return bytes_; }

 private:
  static constexpr int alignment = 16;
  int bytes_ = 0;
};

/// The size of one launch.
struct TeamGrid {
  std::int64_t teams = 0;
  int team_size = 0;
  int scratch_bytes = 0;
};

/// The scratch that a team gets on every supported GPU: 48 KiB less what Kokkos keeps for itself.
inline constexpr int max_scratch_bytes = 39 * 1024;

}  // namespace dptab
