#include "cli/registry.hpp"

namespace dptab::cli {

const std::vector<Kind>& all_kinds() {
  static const std::vector<Kind> kinds = [] {
    std::vector<Kind> all;
    for (const auto& family : {
             descriptor_kinds(),
             block_kinds(),
         }) {
      all.insert(all.end(), family.begin(), family.end());
    }
    return all;
  }();
  return kinds;
}

const Kind* find_kind(const std::string& name) {
  for (const Kind& kind : all_kinds()) {
    if (kind.name == name) return &kind;
  }
  return nullptr;
}

std::string kind_names() {
  std::string names;
  for (const Kind& kind : all_kinds()) names += (names.empty() ? "" : ", ") + kind.name;
  return names;
}

}  // namespace dptab::cli
