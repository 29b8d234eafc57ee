#pragma once

// Grouping rows by bucket and summing their results back. Each row makes k choices, and each choice
// that is kept gets one slot of the grouped order. Calls are ordered on `space` and do not block;
// see docs/blocks.md.

#include <dptab/blocks/scan.hpp>
#include <dptab/core/narrow_float.hpp>

namespace dptab {

/// The caller's arrays that `route` fills and `dispatch` and `combine` read.
template <class MemorySpace = Kokkos::DefaultExecutionSpace::memory_space>
struct Routes {
  /// (buckets + 1): bucket b has the slots from offsets[b] up to offsets[b + 1].
  ArrayRef<Index, 1, MemorySpace> offsets{};
  ArrayRef<Index, 2, MemorySpace> slot{};    ///< (rows, k): each choice's slot, or -1 if dropped
  ArrayRef<Index, 1, MemorySpace> source{};  ///< (rows * k): each slot's row, or -1 if unused
  /// How many choices named a bucket beyond the last. They are dropped; treat any as an error.
  ArrayRef<Index, 0, MemorySpace> out_of_range{};
};

/// The `max_length` of a workspace that serves `route` with up to this many rows and buckets.
constexpr Index route_workspace_length(Index rows, Index k, Index buckets) {
  return rows * k > buckets ? rows * k : buckets + 1;
}

/// Gives every choice in `bucket` (rows, k) its slot. A bucket keeps the order of the rows, and a
/// negative bucket drops the choice.
template <class Space>
void route(const Space& space, const ScanWorkspaceOn<Index, Space>& workspace,
           const In<std::int32_t, 2, Space>& bucket,
           const Routes<typename Space::memory_space>& routes, const LaunchParams& params = {});

namespace detail {

template <class Space>
void dispatch_bytes(const Space& space, const Routes<typename Space::memory_space>& routes,
                    const ArrayLayout& x, const ArrayLayout& grouped, void* grouped_data,
                    const LaunchParams& params);

}  // namespace detail

/// grouped[slot[r, j]] = x[r], shaped (rows * k, width), for any trivially copyable T. Unused slots
/// are zeroed.
template <class T, class Space>
void dispatch(const Space& space, const Routes<typename Space::memory_space>& routes,
              const In<T, 2, Space>& x, const Out<T, 2, Space>& grouped,
              const LaunchParams& params = {}) {
  static_assert(std::is_trivially_copyable_v<T>, "dptab::dispatch copies bytes");
  detail::dispatch_bytes(space, routes, x.layout(), grouped.layout(), grouped.data(), params);
}

/// out[r] = sum over j, in order, of weight[r, j] * grouped[slot[r, j]], for double, float, `Half`
/// or `BFloat16`. Pass `{}` for weights of 1.
template <class T, class Space>
void combine(const Space& space, const Routes<typename Space::memory_space>& routes,
             const In<T, 2, Space>& grouped, const In<Arithmetic<T>, 2, Space>& weight,
             const Out<T, 2, Space>& out, const LaunchParams& params = {});

}  // namespace dptab
