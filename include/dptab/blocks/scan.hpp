#pragma once

// Prefix sums of int32, int64, float and double. Calls are ordered on `space` and do not block;
// see docs/blocks.md. <dptab/blocks/custom_scan.hpp> takes other types and operators.

#include <dptab/blocks/detail/scan_problem.hpp>
#include <dptab/core/error.hpp>
#include <dptab/core/launch_params.hpp>
#include <dptab/core/space_traits.hpp>

namespace dptab {

/// The tile state of scans of up to `max_length` values. It needs no clearing between calls, and
/// serves one execution space instance at a time. Copies share the memory.
template <class T, class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
class ScanWorkspace {
  static_assert(std::is_trivially_copyable_v<T>, "dptab: a scan needs a trivially copyable type");

 public:
  /// Blocks until the state is ready, so any instance may use it afterwards.
  template <class Space>
  ScanWorkspace(const Space& space, Index max_length) : max_length_(max_length) {
    constexpr Index tile = detail::ScanItems<T>::smallest_tile;
    // Fewer words than half the call numbers that a tag can hold.
    constexpr Index limit = (Index{1} << 28) / detail::words_per_entry<T> * tile;
    if (max_length < 0 || max_length > limit) {
      detail::fail("dptab::ScanWorkspace", "max_length must be between 0 and ", limit, ", got ",
                   max_length);
    }
    const Index words = detail::look_back_words<T>(max_length / tile + 1, 32);
    const auto& instance = detail::kokkos_instance(space);
    storage_ = Storage(Kokkos::view_alloc(instance, std::string("dptab::scan::workspace")),
                       detail::ScanState::counter_words + words);
    instance.fence();
    state_ = {storage_.data(), storage_.data() + detail::ScanState::counter_words, words};
  }

  Index max_length() const { return max_length_; }
  std::size_t bytes() const { return storage_.size() * sizeof(std::uint64_t); }

  /// Internal: for the kernels.
  const detail::ScanState& state() const { return state_; }

 private:
  using Storage = Kokkos::View<std::uint64_t*, MemorySpace>;
  Index max_length_;
  Storage storage_;
  detail::ScanState state_;
};

/// The workspace of a call on `Space`.
template <class T, class Space>
using ScanWorkspaceOn = ScanWorkspace<T, typename Space::memory_space>;

/// out[i] = x[0] + ... + x[i]. `out` may be `x`. `total`, if given, receives the sum of all.
/// Integers wrap around.
template <class Space, class T>
void inclusive_sum(const Space& space, const ScanWorkspaceOn<T, Space>& workspace,
                   const In<T, 1, Space>& x, const Out<T, 1, Space>& out,
                   const Out<T, 0, Space>& total = {}, const LaunchParams& params = {});

/// out[i] = x[0] + ... + x[i - 1], otherwise as `inclusive_sum`.
template <class Space, class T>
void exclusive_sum(const Space& space, const ScanWorkspaceOn<T, Space>& workspace,
                   const In<T, 1, Space>& x, const Out<T, 1, Space>& out,
                   const Out<T, 0, Space>& total = {}, const LaunchParams& params = {});

}  // namespace dptab
