#include "io/models/type_names.hpp"

#include <algorithm>
#include <dptab/core/error.hpp>

#include "util/text.hpp"

namespace dptab::io::detail {
namespace {

using dptab::detail::concat;
using Names = std::vector<std::string>;

/// dpdata writes these where it knows no elements.
std::string placeholder(std::size_t type) { return "Type_" + std::to_string(type); }

bool are_placeholders(const Names& names) {
  for (std::size_t type = 0; type < names.size(); ++type) {
    if (names[type] != placeholder(type)) return false;
  }
  return true;
}

std::string listed(const Names& names) {
  return dptab::detail::printable(dptab::detail::joined(names, " "), 500);
}

}  // namespace

void settle_type_names(potential::Model& model, const Names& given) {
  const std::size_t types = model.out_bias.size();
  Names& names = model.type_map;
  if (are_placeholders(names)) names.clear();

  if (!given.empty()) {
    const auto [ours, theirs] =
        std::mismatch(names.begin(), names.end(), given.begin(), given.end());
    if (ours != names.end() && theirs != given.end()) {
      throw Error(concat("the model names its types ", listed(names),
                         ", but the type map given is ", listed(given)));
    }
    if (given.size() < types || given.size() > std::max(types, names.size())) {
      throw Error(concat("the model has ", types, types == 1 ? " type" : " types",
                         ", but the type map given names ", given.size(), ": ", listed(given)));
    }
    if (given.size() > names.size()) names = given;
  }

  model.has_type_names = !are_placeholders(names);
  if (names.size() > types) {
    model.notes.push_back(concat("The model has no networks for ",
                                 listed(Names(names.begin() + types, names.end())),
                                 ", although its type map names them."));
    names.resize(types);
  }
  while (names.size() < types) names.push_back(placeholder(names.size()));
  for (potential::Member& member : model.members) settle_type_names(member.model, {});
}

}  // namespace dptab::io::detail
