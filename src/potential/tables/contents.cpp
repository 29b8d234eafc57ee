#include "potential/tables/contents.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "potential/model/shapes.hpp"
#include "potential/tables/plan.hpp"

namespace dptab::potential::detail {
namespace {

/// The first component of the environment matrix that reaches the descriptor.
int first_component(const Descriptor& d) { return traits_of(d).embeds_pairs ? 1 : 0; }

class Collector {
 public:
  Collector(const Descriptor& d, const TableScope& scope, TableContents& result)
      : d_(d),
        traits_(traits_of(d)),
        scope_(scope),
        types_(static_cast<int>(scope.in_use.size())),
        first_slot_(first_slots(d)),
        by_first_atom_(pads_by_first_atom(d)),
        result_(result) {}

  void add_slots(int t) {
    for (int u = 0; u < types_; ++u) {
      if (!scope_.in_use[u] || d_.sel[block_of(u)] == 0) continue;
      const bool excluded = contains(d_.exclude_types, t, u);
      const TableUse use{excluded ? TableUse::excluded : TableUse::neighbours, t, block_of(u)};
      result_.table_of[t * types_ + u] = add(content_for(use, u), use);
    }
    for (int u = 0; u < types_; ++u) {
      const TableUse use{TableUse::padding, t, block_of(u)};
      const bool has_type = d_.padding_type == PaddingType::block || by_first_atom_;
      if (!traits_.slots_by_type && u > 0 && !(by_first_atom_ && scope_.in_use[u])) continue;
      const bool silent = d_.sel[use.block] == 0 || !has_padding(t, use.block);
      const TableContent content = content_for(use, has_type ? u : types_);
      result_.table_of[(types_ + t) * types_ + u] = add(
          silent && numbers_.count(key_of(content, use)) == 0 ? TableContent{TableContent::zeros}
                                                              : content,
          use);
    }
  }

  void add_pairs(int t) {
    std::vector<int> present;
    for (int u = 0; u < types_; ++u) {
      // A frame whose first atom has no type pads with type 0.
      const bool pads = (traits_.slots_by_type || u == 0) && d_.sel[block_of(u)] > 0 &&
                        has_padding(t, block_of(u));
      if (scope_.in_use[u] || pads) present.push_back(u);
    }
    for (const int u : present) {
      for (const int v : present) {
        if (u > v) continue;
        TableContent content{TableContent::embedding, network_index(d_, types_, u, v)};
        if (traits_.embeds_types) content = {TableContent::with_types, 0, {u, v}};
        result_.table_of[u * types_ + v] = result_.table_of[v * types_ + u] =
            add(content, {TableUse::neighbours, t, block_of(u), block_of(v)});
      }
    }
  }

 private:
  using Key = std::tuple<TableContent::Form, int, TypePair, int>;

  int block_of(int type) const { return traits_.slots_by_type ? type : 0; }

  /// Whether the block's padding adds anything to the descriptor.
  bool has_padding(int t, int block) const {
    if (traits_.components == 1) return true;
    const auto row = d_.davg.begin() + (long{t} * first_slot_.back() + first_slot_[block]) * 4;
    return std::any_of(row + first_component(d_), row + 4, [](double mean) { return mean != 0; });
  }

  /// For slots with the type vector of `u`.
  TableContent content_for(const TableUse& use, int u) const {
    const int t = use.centre;
    if (!traits_.has_type_vector)
      return {TableContent::embedding, network_index(d_, types_, t, use.block)};
    if (leaves_strip_to_kernels(d_, scope_)) return {};
    // The gate depends on the centre's statistics, and is 0 for all but neighbours.
    if (traits_.gated && d_.smooth) {
      if (use.slots == TableUse::neighbours) return {TableContent::times_gate, 0, {t, u}};
      return {TableContent::embedding, 0, {t, t}};
    }
    const bool by_centre = !d_.type_one_side || !d_.strip_values.empty();
    return {traits_.gated ? TableContent::times_strip : TableContent::with_types,
            0,
            {by_centre ? t : 0, u}};
  }

  /// No table serves two blocks of slots, so that each block can have a basis of its own.
  Key key_of(const TableContent& content, const TableUse& use) const {
    return {content.form, content.network, content.types,
            content.form == TableContent::zeros ? 0 : use.block};
  }

  int add(const TableContent& content, const TableUse& use) {
    std::vector<TableContent>& tables = result_.tables;
    const auto [entry, is_new] =
        numbers_.try_emplace(key_of(content, use), static_cast<int>(tables.size()));
    if (is_new) tables.push_back(content);
    std::vector<TableUse>& uses = tables[entry->second].uses;
    const auto is_same = [&](const TableUse& other) {
      return other.centre == use.centre && other.slots == use.slots;
    };
    if (content.form != TableContent::zeros && std::none_of(uses.rbegin(), uses.rend(), is_same))
      uses.push_back(use);
    return entry->second;
  }

  const Descriptor& d_;
  KindTraits traits_;
  const TableScope& scope_;
  int types_;
  std::vector<int> first_slot_;
  bool by_first_atom_;
  TableContents& result_;
  std::map<Key, int> numbers_;
};

}  // namespace

TableContents::TableContents(const Descriptor& d, const TableScope& scope)
    : table_of(2 * scope.in_use.size() * scope.in_use.size()) {
  Collector collector(d, scope, *this);
  for (int t = 0; t < static_cast<int>(scope.in_use.size()); ++t) {
    if (scope.in_use[t])
      traits_of(d).embeds_pairs ? collector.add_pairs(t) : collector.add_slots(t);
  }
}

bool can_fold_gate(const Descriptor& d) {
  const KindTraits traits = traits_of(d);
  // Fewer channels than a slice of the tables would cost as much, and a hard cutoff is a step.
  return traits.gated && d.smooth && !traits.embeds_pairs && channels(d) > axis_slice &&
         d.rcut_smth < d.rcut;
}

bool leaves_strip_to_kernels(const Descriptor& d, const TableScope& scope) {
  const KindTraits traits = traits_of(d);
  return traits.gated && (traits.embeds_pairs || d.smooth) &&
         !(scope.folds_gates && can_fold_gate(d));
}

bool pads_by_first_atom(const Descriptor& d) {
  const KindTraits traits = traits_of(d);
  if (!traits.has_type_vector || d.padding_type != PaddingType::first_atom) return false;
  if (traits.gated && d.smooth) return false;
  for (std::size_t i = 0; i < d.davg.size(); ++i) {
    if (d.davg[i] != 0 && static_cast<int>(i % 4) >= first_component(d)) return true;
  }
  return false;
}

}  // namespace dptab::potential::detail
