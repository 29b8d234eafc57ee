#pragma once

#include <dptab/blocks/detail/look_back.hpp>

namespace dptab::detail {

/// How a thread of the scan kernel holds its part of a tile: `packs` accesses of `pack` values.
template <class T>
struct ScanItems {
  static constexpr bool packed = sizeof(T) >= 4 && 16 % sizeof(T) == 0;
  static constexpr int pack = packed ? pack_size<T> : 1;
  static constexpr int packs = sizeof(T) <= 16 ? 8 : (sizeof(T) <= 64 ? 2 : 1);
  static constexpr int per_thread = pack * packs;
  /// A team of one narrow wave; it decides the size of a workspace.
  static constexpr Index smallest_tile = Index{32} * per_thread;
};

/// One call of the scan, for the GPU kernel and the CPU loops alike.
template <class T, class Op>
struct ScanProblem {
  const T* x;
  T* out;
  T* total;  ///< or null
  Index length;
  bool exclusive;
  Op op;
  T identity;
  ScanState state;
};

}  // namespace dptab::detail
