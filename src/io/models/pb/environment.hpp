#pragma once

// The environment matrix: what its node says, and which of its rows some values are.

#include <dptab/potential/model.hpp>
#include <functional>

#include "io/models/pb/graph.hpp"

namespace dptab::io::detail::pb {

/// Refuses anything but the placeholder of that name, perhaps reshaped.
void expect_frame_input(const Node& node, std::string_view name);

/// Fills in cutoffs, `sel` and statistics.
void read_environment(Graph& graph, const Node& environment, potential::Descriptor& descriptor);

/// Consecutive slots of one atom's environment matrix.
struct Slots {
  const Node* environment = nullptr;
  long first = 0;
  /// For each slot, what an exclusion puts in place of all its components.
  std::vector<std::optional<double>> replaced;

  long count() const { return static_cast<long>(replaced.size()); }
  /// Whether `part` is some of these slots, with the same exclusions.
  bool contains(const Slots& part) const;
};

struct Components {
  int first;
  int count;
};
inline constexpr Components radial{0, 1}, angular{1, 3}, all_four{0, 4};

/// Where a node finds the `component`th of the components that it takes from its `slot`th slot.
using SlotValue = std::function<Element(long slot, int component)>;

/// Refuses anything but `count` slots in a row, of the atom that stands for `type`. `count` is not
/// 0.
Slots trace_slots(Graph& graph, int type, long count, Components components, const SlotValue& at);
/// The same for values that lie slot after slot.
Slots trace_slots(Graph& graph, int type, Run run, Components components);

/// The block that is exactly these slots, if one is.
std::optional<int> block_of(const Slots& slots);

}  // namespace dptab::io::detail::pb
