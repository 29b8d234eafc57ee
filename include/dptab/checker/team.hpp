#pragma once

// The team interface on the checker's fibers. docs/team-kernels.md states what each member
// promises.

#include <cstdint>
#include <cstring>
#include <dptab/checker/engine.hpp>
#include <dptab/core/team_types.hpp>
#include <type_traits>

// Kernels are host and device functions, so a GPU compiler also builds these members for the
// device, where they never run.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define DPTAB_CHECKER_ENGINE(...) static_cast<void>(sizeof((__VA_ARGS__, 0)))
#else
#define DPTAB_CHECKER_ENGINE(...) __VA_ARGS__
#endif

// An optimiser copies and merges calls, so only without one does the stack tell call paths apart.
#if defined(__OPTIMIZE__) || defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define DPTAB_CHECKER_FRAME nullptr
#else
#define DPTAB_CHECKER_FRAME __builtin_frame_address(0)
#endif

namespace dptab::checker::detail {

KOKKOS_FORCEINLINE_FUNCTION SourceLine line_of(CallSite site) { return {site.file, site.line}; }

template <class T>
class Scratch {
 public:
  KOKKOS_FORCEINLINE_FUNCTION Scratch(Thread* thread, const ScratchSlot<T>& slot)
      : thread_(thread), slot_(slot) {}

  KOKKOS_FORCEINLINE_FUNCTION T load(int index, CallSite site = CallSite::here()) const {
    return *checked(index, Touch::read, site);
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(int index, const T& value,
                                         CallSite site = CallSite::here()) const {
    *checked(index, Touch::write, site) = value;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION T* checked(int index, Touch touch, CallSite site) const {
    const ScratchElement element{slot_.offset, slot_.count, index, sizeof(T), alignof(T)};
    void* address = nullptr;
    DPTAB_CHECKER_ENGINE(address = touch_scratch(*thread_, element, touch, line_of(site)));
    return static_cast<T*>(address);
  }

  Thread* thread_;
  ScratchSlot<T> slot_;
};

/// No caller passes `statement`, so it stays the line of the call when a helper forwards `site`.
template <int WaveSize>
class Team {
 public:
  static constexpr int wave_size = WaveSize;

  Team(const Launch& launch, Thread& thread, std::int64_t index, int rank)
      : thread_(&thread),
        index_(index),
        count_(launch.teams),
        rank_(rank),
        size_(launch.team_size) {}

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t index() const { return index_; }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t count() const { return count_; }
  KOKKOS_FORCEINLINE_FUNCTION int rank() const { return rank_; }
  KOKKOS_FORCEINLINE_FUNCTION int size() const { return size_; }
  KOKKOS_FORCEINLINE_FUNCTION int lane() const { return rank_ % wave_size; }
  KOKKOS_FORCEINLINE_FUNCTION int wave() const { return rank_ / wave_size; }
  KOKKOS_FORCEINLINE_FUNCTION int waves() const { return size_ / wave_size; }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Scratch<T> scratch(const ScratchSlot<T>& slot) const {
    return Scratch<T>(thread_, slot);
  }

  KOKKOS_FORCEINLINE_FUNCTION void barrier(CallSite site = CallSite::here(),
                                           CallSite statement = CallSite::here()) const {
    DPTAB_CHECKER_ENGINE(synchronise(*thread_, Collective::barrier, place(site, statement)));
  }

  KOKKOS_FORCEINLINE_FUNCTION void wave_sync(CallSite site = CallSite::here(),
                                             CallSite statement = CallSite::here()) const {
    DPTAB_CHECKER_ENGINE(synchronise(*thread_, Collective::wave_sync, place(site, statement)));
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T shuffle(const T& value, int source_lane,
                                        CallSite site = CallSite::here(),
                                        CallSite statement = CallSite::here()) const {
    return exchange(Collective::shuffle, value, source_lane, place(site, statement));
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T shuffle_xor(const T& value, int lane_mask,
                                            CallSite site = CallSite::here(),
                                            CallSite statement = CallSite::here()) const {
    return exchange(Collective::shuffle_xor, value, lane_mask, place(site, statement));
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T shuffle_up(const T& value, int distance,
                                           CallSite site = CallSite::here(),
                                           CallSite statement = CallSite::here()) const {
    return exchange(Collective::shuffle_up, value, distance, place(site, statement));
  }

  KOKKOS_FORCEINLINE_FUNCTION LaneMask ballot(bool vote, CallSite site = CallSite::here(),
                                              CallSite statement = CallSite::here()) const {
    LaneMask votes = 0;
    DPTAB_CHECKER_ENGINE(votes = detail::ballot(*thread_, vote, place(site, statement)));
    return votes;
  }

  template <class V, Access How = Access::normal>
  KOKKOS_FORCEINLINE_FUNCTION V load(const void* address, CallSite site = CallSite::here()) const {
    static_assert(is_one_access<V>);
    constexpr Touch touch = How == Access::settled    ? Touch::settled_read
                            : How == Access::constant ? Touch::constant_read
                                                      : Touch::read;
    DPTAB_CHECKER_ENGINE(touch_global(*thread_, address, sizeof(V), touch, line_of(site)));
    return read<V>(address);
  }

  template <class V, Access How = Access::normal>
  KOKKOS_FORCEINLINE_FUNCTION void store(void* address, const V& value,
                                         CallSite site = CallSite::here()) const {
    static_assert(is_one_access<V> && (How == Access::normal || How == Access::streaming));
    DPTAB_CHECKER_ENGINE(touch_global(*thread_, address, sizeof(V), Touch::write, line_of(site)));
    memcpy(address, &value, sizeof(V));
  }

  template <class Word>
  KOKKOS_FORCEINLINE_FUNCTION Word load_acquire(const Word* address,
                                                CallSite site = CallSite::here()) const {
    static_assert(is_word<Word>);
    return atomic_load(address, Atomic::acquire_load, site);
  }

  template <class Word>
  KOKKOS_FORCEINLINE_FUNCTION void store_release(Word* address, Word value,
                                                 CallSite site = CallSite::here()) const {
    static_assert(is_word<Word>);
    atomic_store(address, value, Atomic::release_store, site);
  }

  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t load_relaxed(const std::uint64_t* address,
                                                         CallSite site = CallSite::here()) const {
    return atomic_load(address, Atomic::relaxed_load, site);
  }

  KOKKOS_FORCEINLINE_FUNCTION void store_relaxed(std::uint64_t* address, std::uint64_t word,
                                                 CallSite site = CallSite::here()) const {
    atomic_store(address, word, Atomic::relaxed_store, site);
  }

  template <class Word>
  KOKKOS_FORCEINLINE_FUNCTION Word fetch_add(Word* address, Word value,
                                             CallSite site = CallSite::here()) const {
    static_assert(std::is_integral_v<Word>, "floating-point atomics are not reproducible");
    static_assert(is_word<Word>);
    using Wrapping = std::make_unsigned_t<Word>;
    DPTAB_CHECKER_ENGINE(begin_atomic(*thread_, address, sizeof(Word), line_of(site)));
    const Word before = *address;
    *address = static_cast<Word>(static_cast<Wrapping>(before) + static_cast<Wrapping>(value));
    const Atomic kind = value == 0 ? Atomic::relaxed_load : Atomic::relaxed_store;
    DPTAB_CHECKER_ENGINE(end_atomic(*thread_, kind));
    return before;
  }

  KOKKOS_FORCEINLINE_FUNCTION void yield(CallSite site = CallSite::here()) const {
    DPTAB_CHECKER_ENGINE(detail::yield(*thread_, line_of(site)));
  }

  KOKKOS_FORCEINLINE_FUNCTION void prefetch(const void* /*address*/) const {}

  KOKKOS_FORCEINLINE_FUNCTION void wait_for_previous_kernel(CallSite = CallSite::here()) const {
    DPTAB_CHECKER_ENGINE(detail::wait_for_previous_kernel(*thread_));
  }

  KOKKOS_FORCEINLINE_FUNCTION void release_next_kernel(CallSite site = CallSite::here()) const {
    DPTAB_CHECKER_ENGINE(detail::release_next_kernel(*thread_, line_of(site)));
  }

 private:
  template <class V>
  static constexpr bool is_one_access = sizeof(V) <= 16 && (sizeof(V) & (sizeof(V) - 1)) == 0;
  template <class V>
  static constexpr bool is_word = sizeof(V) == 4 || sizeof(V) == 8;

  KOKKOS_FORCEINLINE_FUNCTION static Place place(CallSite site, CallSite statement) {
    return {line_of(site), line_of(statement), DPTAB_CHECKER_FRAME};
  }

  template <class V>
  KOKKOS_FORCEINLINE_FUNCTION static V read(const void* address) {
    V value;
    memcpy(static_cast<void*>(&value), address, sizeof(V));
    return value;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T exchange(Collective kind, const T& value, int argument,
                                         const Place& where) const {
    T result = value;
    DPTAB_CHECKER_ENGINE(
        detail::shuffle(*thread_, kind, argument, &value, &result, sizeof(T), where));
    return result;
  }

  template <class V>
  KOKKOS_FORCEINLINE_FUNCTION V atomic_load(const V* address, Atomic kind, CallSite site) const {
    DPTAB_CHECKER_ENGINE(begin_atomic(*thread_, address, sizeof(V), line_of(site)));
    const V value = read<V>(address);
    DPTAB_CHECKER_ENGINE(end_atomic(*thread_, kind));
    return value;
  }

  template <class V>
  KOKKOS_FORCEINLINE_FUNCTION void atomic_store(V* address, const V& value, Atomic kind,
                                                CallSite site) const {
    DPTAB_CHECKER_ENGINE(begin_atomic(*thread_, address, sizeof(V), line_of(site)));
    memcpy(static_cast<void*>(address), &value, sizeof(V));
    DPTAB_CHECKER_ENGINE(end_atomic(*thread_, kind));
  }

  Thread* thread_;
  std::int64_t index_;
  std::int64_t count_;
  int rank_;
  int size_;
};

}  // namespace dptab::checker::detail
