#include "potential/step/frame_layout.hpp"

namespace dptab::potential::detail {

void check_frames(const char* name, const Frames& frames, std::int64_t atoms) {
  const std::int64_t count = frames.count();
  const std::int64_t* first = frames.first_atom.data;
  if (frames.first_atom.size > 0 && first == nullptr) fail(name, "first_atom is null");
  if (frames.cells.size > 0 && frames.cells.data == nullptr) fail(name, "cells is null");
  if (frames.first_atom.size > 0 && first[0] != 0)
    fail(name, "first_atom must start with 0, got ", first[0]);
  for (std::int64_t frame = 0; frame < count; ++frame) {
    if (first[frame + 1] >= first[frame]) continue;
    fail(name, "first_atom must not decrease, but frame ", frame, " runs from atom ", first[frame],
         " to ", first[frame + 1]);
  }
  if (const std::int64_t last = count > 0 ? first[count] : 0; last != atoms)
    fail(name, "first_atom must end with the number of types, ", atoms, ", got ", last);
  if (frames.cells.size > 1 && static_cast<std::int64_t>(frames.cells.size) != count) {
    fail(name, "there must be a cell for each of ", count, " frames, one for all, or none, got ",
         frames.cells.size);
  }
}

Cell cell_of(const Frames& frames, std::int64_t frame) {
  return frames.cells.size == 0 ? Cell() : frames.cells.data[frames.cells.size > 1 ? frame : 0];
}

FrameLayout FrameLayout::of(const Frames& frames, double radius) {
  const std::int64_t count = frames.count();
  FrameLayout layout;
  layout.first_atom.assign(frames.first_atom.data, frames.first_atom.data + frames.first_atom.size);
  layout.first_atom.resize(count + 1);
  layout.lattices.resize(count);
  for (std::int64_t frame = 0; frame < count; ++frame) {
    try {
      layout.lattices[frame] = make_lattice(cell_of(frames, frame), radius);
    } catch (const Error& error) {
      layout.lattices[frame].refused = true;
      layout.bad_cells.push_back({frame, error.what()});
    }
  }
  return layout;
}

}  // namespace dptab::potential::detail
