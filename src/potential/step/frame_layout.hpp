#pragma once

// The host's side of a batch's frames.

#include <dptab/potential/types.hpp>

#include "potential/model/from_core.hpp"
#include "potential/neighbours/lattice.hpp"

namespace dptab::potential::detail {

/// Throws `Error`, starting with `name`, unless the frames hold exactly `atoms` and have a cell
/// each, one for all, or none.
void check_frames(const char* name, const Frames& frames, std::int64_t atoms);

Cell cell_of(const Frames& frames, std::int64_t frame);

struct FrameLayout {
  /// For checked frames, and a search within `radius`.
  static FrameLayout of(const Frames& frames, double radius);

  std::vector<std::int64_t> first_atom;  ///< (frames + 1), or empty for a system that is no batch
  std::vector<Lattice> lattices;         ///< (frames)
  std::vector<FrameError> bad_cells;     ///< in order
};

}  // namespace dptab::potential::detail
