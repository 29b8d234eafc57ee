#pragma once

#include <dptab/potential/model.hpp>

#include "core/uploader.hpp"
#include "potential/neighbours/chunk.hpp"
#include "potential/neighbours/sites.hpp"
#include "potential/neighbours/status.hpp"

namespace dptab::potential::detail {

/// A descriptor loses a neighbour within its cutoff whose position is `sel` or more.
struct SlotLimit {
  double cutoff_squared;
  int sel;
};

/// Which neighbours get a slot.
struct SlotRules {
  int types;
  int blocks;  ///< 1 if all types share one
  int slots;
  int capacity;  ///< `slots`, or `max_neighbours` if that is less
  int descriptors;
  bool nearest_by_type;  ///< as `Truncation` has it
  double cutoff_squared;
  double close_squared;       ///< of the distance that the tables reach, or 0 if there are none
  double trained_squared;     ///< of the closest pair in training, or 0 if that is not known
  const int* sel;             ///< (blocks)
  const std::uint8_t* holes;  ///< (types, types): pairs whose slot becomes padding
  const SlotLimit* limits;    ///< (descriptors, blocks)
  /// (members, types): for the members that have a `sel` for each type, where all share one block.
  const SlotLimit* type_limits;
  int type_limit_count;
};

SlotRules upload_slot_rules(const Model& model, double table_distance, Uploader& uploader);

/// Fills the neighbours, starts and close centres of `chunk`. Ordered on `space`; does not block.
template <class Space>
void select_neighbours(const Space& space, const SlotRules& rules, const List& list,
                       const Placement& placement, const Chunk& chunk, StatusWords* status);

}  // namespace dptab::potential::detail
