#include "potential/pair_table/pair_potential.hpp"

#include <algorithm>

#include "potential/model/shapes.hpp"

namespace dptab::potential::detail {

PairPotential upload_pair_potential(const Model& model, Uploader& uploader) {
  if (!model.pair_table) return {};
  const PairTable& table = *model.pair_table;
  const int types = model.types();
  const bool alone = model.descriptors.empty();
  const bool by_type = model.truncation == Truncation::nearest_by_type;

  // Where each member of a hybrid has its own list, the table takes the one that reaches farthest.
  std::vector<int> sel = model.sel();
  if (by_type && !alone) {
    const auto is_shorter = [](const Descriptor& a, const Descriptor& b) {
      return a.rcut < b.rcut;
    };
    sel = std::max_element(model.descriptors.begin(), model.descriptors.end(), is_shorter)->sel;
  }
  const bool one_block = sel.size() == 1;
  if (sel.size() != model.sel().size()) sel = {max_slots};
  sel.resize(types, int{sel[0]});

  std::vector<double> bias = table.bias;
  bias.resize(types);
  for (int type = 0; type < types; ++type)
    bias[type] += (alone ? model.out_bias[type] : 0) + final_bias(model, type);

  return {
      types,
      static_cast<int>(table.coefficients.size() / (std::size_t{4} * types * types)),
      table.type_from_block && one_block ? 0 : 1,
      alone,
      by_type,
      table.start,
      1 / table.step,
      by_type ? INFINITY : model.cutoff(),
      1 / table.softmin_length,
      table.softmin_floor > 0 ? -table.softmin_length * std::log(table.softmin_floor) : INFINITY,
      table.switch_start,
      table.switch_end,
      uploader.put("dptab::pair_table::coefficients", table.coefficients),
      uploader.put("dptab::pair_table::bias", bias),
      uploader.put("dptab::pair_table::sel", sel)};
}

}  // namespace dptab::potential::detail
