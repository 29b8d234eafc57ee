#include "potential/step/faults.hpp"

#include "potential/step/sums.hpp"

namespace dptab::potential::detail {
namespace {

std::string cause_of(Fault fault, std::int32_t value, int types, Index atoms) {
  switch (fault) {
    case bad_type:
      if (value >= 0 && value < types) return concat("has type ", value, ", which the model lacks");
      return concat("has type ", value, ", but the model's types are 0 to ", types - 1);
    case bad_row:
      return "has a row in the neighbour list whose offsets or count are out of range";
    case bad_position:
      return "has a coordinate that is NaN or infinite";
    case too_far:
      return "lies more than 1e8 cells away from the cell";
    case bad_aparam:
      return "has an aparam that is NaN or infinite";
    case moved:
      return "has moved by more than half the skin since the neighbours were found; call prepare "
             "again";
    case bad_index:
      return concat("has neighbour ", value, " in the list, but the atoms are 0 to ", atoms - 1);
    case listed_twice:
      return concat("has neighbour ", value, " twice in the list");
    case coincident:
      return "are at the same place";
    case crowded:
      return concat("has more than ", max_sites_in_a_cube,
                    " atoms and periodic images around it, in a cube as wide as the cutoff and the "
                    "skin together; are the positions and the cell in Å?");
    case too_many_neighbours:
      return concat("has more than ", max_neighbours,
                    " neighbours within the cutoff, which is the limit");
    case before_pair_table:
      return "are closer than the first row of the model's pair table";
    case tensor_not_finite:
      return "has a tensor that is not finite";
    case not_finite:
      return concat("has an energy or a force that is not finite, or beyond ",
                    FixedSums::largest_term);
    case bad_cell:
    case bad_fparam:
    case fault_kinds:
      break;
  }
  return {};
}

/// The first fault of a frame that has one, with its atoms counted from `first_atom`.
FrameError first_fault(const Findings& found, Index frame, Index first_atom, int types,
                       Index atoms) {
  int kind = 0;
  while (found.faults[kind] == 0) ++kind;
  const Index atom = static_cast<Index>(found.faults[kind] >> 32) - 1 - first_atom;
  const auto value = static_cast<std::int32_t>(found.faults[kind]);
  if (kind == bad_fparam) return {frame, concat("fparam ", value, " is NaN or infinite")};
  const std::string cause = cause_of(static_cast<Fault>(kind), value, types, atoms);
  if (kind != coincident && kind != before_pair_table)
    return {frame, concat("atom ", atom, ' ', cause), cause, atom, -1};
  const auto [first, second] = std::minmax({atom, value - first_atom});
  return {frame, concat("atoms ", first, " and ", second, ' ', cause), cause, first, second};
}

Status counts_of(const Findings& found) {
  return {static_cast<Index>(found.truncated_atoms), static_cast<Index>(found.close_atoms),
          static_cast<Index>(found.closer_than_training),
          static_cast<Index>(found.beyond_stored_tables)};
}

}  // namespace

Status status_or_throw(const Findings& found, int types, Index atoms) {
  if (!found.any_fault()) return counts_of(found);
  const FrameError error = first_fault(found, 0, 0, types, atoms);
  if (error.atom < 0) throw Error(error.message);
  throw AtomError(error.message, error.cause, error.atom, error.other);
}

BatchStatus status_of_batch(const std::vector<Findings>& found, const FrameLayout& layout,
                            int types) {
  BatchStatus status{std::vector<Status>(found.size()), {}};
  auto bad_cell_error = layout.bad_cells.begin();
  for (Index frame = 0; frame < static_cast<Index>(found.size()); ++frame) {
    const Index first = layout.first_atom[frame];
    if (layout.lattices[frame].refused) {
      status.errors.push_back(*bad_cell_error++);
    } else if (found[frame].any_fault()) {
      status.errors.push_back(
          first_fault(found[frame], frame, first, types, layout.first_atom[frame + 1] - first));
    } else {
      status.frames[frame] = counts_of(found[frame]);
    }
  }
  return status;
}

}  // namespace dptab::potential::detail
