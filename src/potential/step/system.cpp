#include "potential/step/system.hpp"

#include <dptab/core/argument_check.hpp>
#include <limits>

#include "core/instantiate.hpp"
#include "core/run.hpp"

namespace dptab::potential::detail {

template <class Memory>
List checked_list(const char* name, const NeighbourList<Memory>& given, Index& centres) {
  ArgumentCheck check(name);
  List list;
  list.mask = given.index_mask;
  if (given.offsets.given()) {
    if (given.padded.given() || given.counts.given()) {
      fail(name, "the list must be padded or have offsets, not both");
    }
    centres = std::max<Index>(given.offsets.extent(0) - 1, 0);
    list.capacity = given.indices.extent(0);
    check.input("offsets", given.offsets, {centres + 1});
    check.input("indices", given.indices, {list.capacity});
    list.offsets = given.offsets.data();
    list.indices = given.indices.data();
    return list;
  }
  if (given.indices.given()) fail(name, "the list has indices but no offsets");
  centres = given.padded.extent(0);
  list.capacity = given.padded.extent(1);
  if (centres < 0 || list.capacity < 0 ||
      (given.padded.size() > 0 && given.padded.data() == nullptr)) {
    fail(name, "padded has extents (", centres, ", ", list.capacity, ") but no data");
  }
  if (given.counts.given()) check.input("counts", given.counts, {centres});
  list.indices = given.padded.data();
  list.counts = given.counts.data();
  list.row_stride = list.capacity > 0 ? given.padded.stride(0) : 0;
  list.stride = given.padded.stride(1);
  return list;
}

struct FindFrame {
  const Index* first_atom;
  Index frames;
  std::int32_t* frame_of_atom;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Team& /*team*/, Index atom) const {
    Index frame = 0;
    for (Index end = frames; end - frame > 1;) {
      const Index middle = (frame + end) / 2;
      (first_atom[middle] <= atom ? frame : end) = middle;
    }
    frame_of_atom[atom] = static_cast<std::int32_t>(frame);
  }
};

inline void check_skin(const char* name, double skin) {
  if (!(skin >= 0 && skin <= 1000)) fail(name, "skin must be between 0 and 1000 Å, got ", skin);
}

template <class Space>
void System<Space>::take_atoms(const Space& space, const char* name,
                               const In<std::int32_t, 1, Space>& types, Index centres,
                               FrameLayout layout, Faults<Space>& faults) {
  const Index atoms = types.extent(0);
  ArgumentCheck(name).input("types", types, {atoms});
  if (atoms > std::numeric_limits<std::int32_t>::max())
    fail(name, "there must be less than 2^31 atoms, got ", atoms);
  if (centres > atoms)
    fail(name, "the list has ", centres, " centres, but there are ", atoms, " types");
  // This also waits for the steps that still use the buffers, which may now grow.
  faults.stop_at_fault(space, atoms_);
  ++version_;
  atoms_ = atoms;
  centres_ = centres;
  layout_ = std::move(layout);
  placement_ = {};
  placement_.types = types_.copy(space, types.data(), atoms);
  placement_.count = atoms;
  if (!layout_.first_atom.empty()) {
    const auto frames = static_cast<Index>(layout_.lattices.size());
    const FindFrame step{first_atom_.upload(space, layout_.first_atom.data(), frames + 1), frames,
                         frame_of_atom_.reserve(atoms)};
    run_items(space, "dptab::potential::find_frame", atoms, step);
    placement_.frames = {frames, step.first_atom, step.frame_of_atom};
  }
  faults.divide(space, placement_.frames);
}

template <class Space>
void System<Space>::use_list(const Space& space, const char* name,
                             const In<std::int32_t, 1, Space>& types,
                             const NeighbourList<typename Space::memory_space>& list,
                             Faults<Space>& faults) {
  Index centres = 0;
  const List checked = checked_list(name, list, centres);
  take_atoms(space, name, types, centres, {}, faults);
  list_ = checked;
  placement_.sites = sites_.reserve(atoms_);
}

template <class Space>
void System<Space>::sort_sites(const Space& space, const double* positions, double cutoff,
                               double skin, Faults<Space>& faults) {
  placement_.positions = placement_.reference = reference_.copy(space, positions, 3 * atoms_);
  placement_.reach_squared = skin * skin / 4;
  placement_.lattices = lattices_.upload(space, layout_.lattices.data(), frames().count);
  placement_ = cell_list_.place(space, placement_, sites_, faults.words());
  cell_list_.sort(space, placement_, cutoff + skin, faults.words());
}

template <class Space>
void System<Space>::find_neighbours(const Space& space, const char* name,
                                    const In<std::int32_t, 1, Space>& types,
                                    const In<double, 2, Space>& positions, const Cell& cell,
                                    double cutoff, double skin, Faults<Space>& faults) {
  const Index atoms = types.extent(0);
  ArgumentCheck(name).input("positions", positions, {atoms, 3});
  check_skin(name, skin);
  take_atoms(space, name, types, atoms, {{}, {make_lattice(cell, cutoff + skin)}, {}}, faults);
  sort_sites(space, positions.data(), cutoff, skin, faults);
  faults.stop_at_fault(space, atoms);
  list_ = cell_list_.search(space, placement_, faults.words());
}

template <class Space>
void System<Space>::find_neighbours(const Space& space, const char* name,
                                    const In<std::int32_t, 1, Space>& types,
                                    const In<double, 2, Space>& positions, const Frames& frames,
                                    double cutoff, double skin, Faults<Space>& faults) {
  const Index atoms = types.extent(0);
  ArgumentCheck(name).input("positions", positions, {atoms, 3});
  check_skin(name, skin);
  if (frames.count() > std::numeric_limits<std::int32_t>::max())
    fail(name, "there must be less than 2^31 frames, got ", frames.count());
  check_frames(name, frames, atoms);
  take_atoms(space, name, types, atoms, FrameLayout::of(frames, cutoff + skin), faults);
  sort_sites(space, positions.data(), cutoff, skin, faults);
  faults.keep_findings(space, frames.count());
  list_ = cell_list_.search(space, placement_, faults.words());
}

#define DPTAB_INSTANTIATE(Space) template class System<Space>;
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
