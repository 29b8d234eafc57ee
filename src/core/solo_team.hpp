#pragma once

#include <dptab/core/array_ref.hpp>
#include <dptab/core/team_types.hpp>

namespace dptab::detail {

// A Kokkos with only the Serial back end has plain operations for atomics, which would not do for
// borrowed threads. A GPU compiler sees these two, but no GPU runs them.
template <class Word>
KOKKOS_FORCEINLINE_FUNCTION Word add_between_threads(Word* address, Word value) {
#ifdef __CUDA_ARCH__
  return Kokkos::atomic_fetch_add(address, value);
#else
  return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
#endif
}

KOKKOS_FORCEINLINE_FUNCTION void store_between_threads(std::uint64_t* address, std::uint64_t word) {
#ifdef __CUDA_ARCH__
  Kokkos::atomic_exchange(address, word);
#else
  __atomic_store_n(address, word, __ATOMIC_RELAXED);
#endif
}

/// The team interface for a single thread, as far as the evaluator's kernels use it.
class SoloTeam {
 public:
  static constexpr int wave_size = 1;

  template <class T>
  struct Scratch {
    T* data;
    KOKKOS_FORCEINLINE_FUNCTION T load(int index, CallSite = {}) const { return data[index]; }
    KOKKOS_FORCEINLINE_FUNCTION void store(int index, const T& value, CallSite = {}) const {
      data[index] = value;
    }
  };

  /// `alone` says that no other thread runs a team at the same time.
  SoloTeam(Index index, Index count, unsigned char* scratch, bool alone)
      : index_(index), count_(count), scratch_(scratch), alone_(alone) {}

  KOKKOS_FORCEINLINE_FUNCTION Index index() const { return index_; }
  KOKKOS_FORCEINLINE_FUNCTION Index count() const { return count_; }
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int rank() { return 0; }
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int size() { return 1; }
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int lane() { return 0; }
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int wave() { return 0; }
  KOKKOS_FORCEINLINE_FUNCTION static constexpr int waves() { return 1; }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Scratch<T> scratch(const ScratchSlot<T>& slot) const {
    return {reinterpret_cast<T*>(scratch_ + slot.offset)};
  }

  KOKKOS_FORCEINLINE_FUNCTION void barrier(CallSite = {}) const {}
  KOKKOS_FORCEINLINE_FUNCTION void wave_sync(CallSite = {}) const {}
  KOKKOS_FORCEINLINE_FUNCTION void wait_for_previous_kernel() const {}
  KOKKOS_FORCEINLINE_FUNCTION void release_next_kernel() const {}
  KOKKOS_FORCEINLINE_FUNCTION void prefetch(const void* /*address*/) const {}
  KOKKOS_FORCEINLINE_FUNCTION LaneMask ballot(bool vote, CallSite = {}) const { return vote; }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T shuffle(const T& value, int, CallSite = {}) const {
    return value;
  }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T shuffle_xor(const T& value, int, CallSite = {}) const {
    return value;
  }

  template <class V, Access = Access::normal>
  KOKKOS_FORCEINLINE_FUNCTION V load(const void* address, CallSite = {}) const {
    V value;
    copy_bytes(&value, address, sizeof(V));
    return value;
  }
  template <class V, Access = Access::normal>
  KOKKOS_FORCEINLINE_FUNCTION void store(void* address, const V& value, CallSite = {}) const {
    copy_bytes(address, &value, sizeof(V));
  }

  template <class Word>
  KOKKOS_FORCEINLINE_FUNCTION Word fetch_add(Word* address, Word value, CallSite = {}) const {
    if (alone_) return (*address += value) - value;
    return add_between_threads(address, value);
  }
  KOKKOS_FORCEINLINE_FUNCTION void store_relaxed(std::uint64_t* address, std::uint64_t word,
                                                 CallSite = {}) const {
    store_between_threads(address, word);
  }

 private:
  Index index_;
  Index count_;
  unsigned char* scratch_;
  bool alone_;
};

}  // namespace dptab::detail
