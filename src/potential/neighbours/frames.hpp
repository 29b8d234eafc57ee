#pragma once

#include <dptab/core/array_ref.hpp>

#include "potential/model/from_core.hpp"

namespace dptab::potential::detail {

/// How a system's atoms divide into frames. The default is one frame, which needs no arrays.
struct FrameIndex {
  Index count = 1;
  const Index* first_atom = nullptr;      ///< (count + 1)
  const std::int32_t* of_atom = nullptr;  ///< (atoms)

  KOKKOS_FORCEINLINE_FUNCTION bool is_batch() const { return first_atom != nullptr; }
  KOKKOS_FORCEINLINE_FUNCTION Index frame_of(Index atom) const {
    return is_batch() ? of_atom[atom] : 0;
  }
  KOKKOS_FORCEINLINE_FUNCTION Index begin(Index frame) const {
    return is_batch() ? first_atom[frame] : 0;
  }
  KOKKOS_FORCEINLINE_FUNCTION Index end(Index frame, Index atoms) const {
    return is_batch() ? first_atom[frame + 1] : atoms;
  }
  /// The first atom of the frame that holds `atom`.
  KOKKOS_FORCEINLINE_FUNCTION Index first_beside(Index atom) const { return begin(frame_of(atom)); }
};

}  // namespace dptab::potential::detail
