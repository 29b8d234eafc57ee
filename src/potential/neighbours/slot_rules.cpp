#include <dptab/potential/types.hpp>

#include "potential/model/shapes.hpp"
#include "potential/neighbours/select.hpp"

namespace dptab::potential::detail {

SlotRules upload_slot_rules(const Model& model, double table_distance, Uploader& uploader) {
  const std::vector<int> sel = model.sel();
  const auto descriptors = std::max(static_cast<int>(model.descriptors.size()), 1);
  std::vector<SlotLimit> limits;
  std::vector<SlotLimit> type_limits;
  if (model.descriptors.empty()) limits.push_back({model.cutoff() * model.cutoff(), sel[0]});
  for (const Descriptor& d : model.descriptors) {
    // A member of a hybrid that has no slots for a type means to leave it out.
    for (const int count : d.sel.size() == sel.size() ? d.sel : std::vector{slots(d)})
      limits.push_back({count > 0 || descriptors == 1 ? d.rcut * d.rcut : 0, count});
    if (d.sel.size() == sel.size()) continue;
    for (const int count : d.sel) type_limits.push_back({count > 0 ? d.rcut * d.rcut : 0, count});
  }
  // Training data is often float32, and its own closest pair should not count as closer.
  const double trained = std::max(model.min_nbor_dist.value_or(0) - 1e-4, 0.0);
  const auto is_hole = [&](int t, int u) -> std::uint8_t {
    return contains(model.pair_exclude_types, t, u);
  };
  return {model.types(),
          static_cast<int>(sel.size()),
          slots(model),
          std::min(slots(model), max_neighbours),
          descriptors,
          model.truncation == Truncation::nearest_by_type,
          model.cutoff() * model.cutoff(),
          table_distance * table_distance,
          trained * trained,
          uploader.put("dptab::select::sel", sel),
          uploader.put_pairs("dptab::select::holes", model.types(), is_hole),
          uploader.put("dptab::select::limits", limits),
          uploader.put("dptab::select::type_limits", type_limits),
          static_cast<int>(type_limits.size())};
}

}  // namespace dptab::potential::detail
