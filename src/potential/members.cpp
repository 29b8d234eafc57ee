#include "potential/members.hpp"

#include <algorithm>

namespace dptab::potential::detail {
namespace {

std::vector<std::int32_t> matched_types(const Model& first, const Model& model) {
  const std::vector<std::string>& names = model.type_map;
  std::vector<std::int32_t> map;
  for (int type = 0; type < first.types(); ++type) {
    const auto named = std::find(names.begin(), names.end(), first.type_map[type]) - names.begin();
    const int own = first.has_type_names && model.has_type_names ? static_cast<int>(named) : type;
    map.push_back(own < model.types() ? own : unknown_type);
  }
  return map;
}

}  // namespace

Demands demands_of(const char* name, const std::vector<Potential>& members) {
  if (members.empty()) fail(name, "there must be at least one model");
  Demands all;
  for (std::size_t m = 0; m < members.size(); ++m) {
    const auto agree = [&](const char* parameter, int count, int& common) {
      if (count > 0 && common > 0 && count != common) {
        fail(name, "model ", m, " takes ", count, ' ', parameter,
             " values, but an earlier one takes ", common);
      }
      common = std::max(common, count);
    };
    const Model& model = members[m].model();
    agree("fparam", model.fparams(), all.fparams);
    agree("aparam", model.aparams(), all.aparams);
    all.cutoff = std::max(all.cutoff, model.cutoff());
  }
  return all;
}

MemberTypes types_of(const char* name, const std::vector<Potential>& members,
                     const MemberTypes& given) {
  if (given.empty()) {
    MemberTypes maps;
    for (const Potential& member : members)
      maps.push_back(matched_types(members[0].model(), member.model()));
    return maps;
  }
  if (given.size() != members.size())
    fail(name, "types must have a map for each of ", members.size(), " models, got ", given.size());
  for (std::size_t m = 0; m < members.size(); ++m) {
    if (given[m].size() != given[0].size()) {
      fail(name, "types maps ", given[0].size(), " types for model 0, but ", given[m].size(),
           " for model ", m);
    }
    const int count = members[m].model().types();
    for (const std::int32_t type : given[m]) {
      if (type < unknown_type || type >= count)
        fail(name, "types holds ", type, " for model ", m, ", whose types are 0 to ", count - 1);
    }
  }
  return given;
}

void refuse_derivatives(const char* name, const Model& model) {
  fail(name, "the derivatives by position of a ", name_of(model.property()),
       " (forces, virials) are not supported");
}

void check_member(const char* name, int member, std::size_t members) {
  if (member < 0 || member >= static_cast<int>(members))
    fail(name, "member must be between 0 and ", members - 1, ", got ", member);
}

}  // namespace dptab::potential::detail
