#include "io/models/tensorflow_rules.hpp"

#include <algorithm>

namespace dptab::io::detail {

void zero_excluded_blocks(potential::Descriptor& descriptor, int types) {
  using Kind = potential::DescriptorKind;
  const bool net_for_each_block = descriptor.kind == Kind::se_e2_a || descriptor.kind == Kind::se_r;
  if (!net_for_each_block && descriptor.kind != Kind::se_a_ebd) return;
  std::vector<bool> excluded(static_cast<std::size_t>(types) * types);
  for (const auto& [t, u] : descriptor.exclude_types) {
    excluded[t * types + u] = excluded[u * types + t] = true;
  }
  const int components = descriptor.kind == Kind::se_r ? 1 : 4;
  auto block = descriptor.davg.begin();
  for (int pair = 0; pair < types * types; ++pair) {
    const int values = descriptor.sel[pair % types] * components;
    if (excluded[pair]) {
      std::fill_n(block, values, 0.0);
      if (net_for_each_block && !descriptor.type_one_side)
        descriptor.embeddings[pair].layers.clear();
    }
    block += values;
  }
}

}  // namespace dptab::io::detail
