// What front ends ask of a model, whether it stands alone or is made of members.

#include <algorithm>
#include <dptab/core/error.hpp>
#include <dptab/potential/types.hpp>
#include <numeric>

#include "potential/model/shapes.hpp"

namespace dptab::potential {

const char* name_of(Property property) {
  switch (property) {
    case Property::energy:
      return "energy";
    case Property::dipole:
      return "dipole";
    case Property::polarizability:
      return "polarizability";
  }
  detail::fail("fitting", "there is no property ", static_cast<int>(property));
}

int Model::fparams() const {
  auto most = static_cast<int>(fitting.fparam_avg.size());
  for (const Member& member : members) most = std::max(most, member.model.fparams());
  return most;
}

int Model::aparams() const {
  auto most = static_cast<int>(fitting.aparam_avg.size());
  for (const Member& member : members) most = std::max(most, member.model.aparams());
  return most;
}

double Model::cutoff() const {
  double largest = pair_table && descriptors.empty() ? pair_table->rcut : 0;
  for (const Descriptor& d : descriptors) largest = std::max(largest, d.rcut);
  for (const Member& member : members) largest = std::max(largest, member.model.cutoff());
  return largest;
}

std::vector<int> Model::sel() const {
  if (pair_table && descriptors.empty()) return {pair_table->sel};
  std::vector<std::vector<int>> all;
  for (const Descriptor& d : descriptors) all.push_back(d.sel);
  for (const Member& member : members) {
    const std::vector<int> own = member.model.sel();
    std::vector<int>& mapped = all.emplace_back(own.size() > 1 ? types() : 1, own[0]);
    for (int t = 0; own.size() > 1 && t < types(); ++t) mapped[t] = own[member.type_for(t)];
  }
  const auto has_one_block = [](const std::vector<int>& sel) { return sel.size() == 1; };
  const bool one_block = std::any_of(all.begin(), all.end(), has_one_block);
  std::vector<int> largest;
  for (std::vector<int>& sel : all) {
    if (one_block) sel = {std::accumulate(sel.begin(), sel.end(), 0)};
    largest.resize(std::max(largest.size(), sel.size()));
    for (std::size_t u = 0; u < sel.size(); ++u) largest[u] = std::max(largest[u], sel[u]);
  }
  // With a list for each member, a rare type's nearest may come after many that overflow.
  const auto has_blocks = [](const Descriptor& d) { return d.sel.size() > 1; };
  if (one_block && !detail::shares_one_list(*this) &&
      std::any_of(descriptors.begin(), descriptors.end(), has_blocks))
    largest[0] = std::max(largest[0], std::min(4 * largest[0], max_neighbours));
  return largest;
}

std::vector<double> Model::default_fparam() const {
  std::optional<std::vector<double>> agreed;
  for (const Member& member : members) {
    if (member.model.fparams() == 0) continue;
    if (agreed && *agreed != member.model.default_fparam()) return {};
    agreed = member.model.default_fparam();
  }
  return agreed.value_or(fitting.default_fparam);
}

int Model::tensor_size() const {
  return property() == Property::dipole ? 3 : property() == Property::polarizability ? 9 : 0;
}

std::vector<int> Model::selected_types() const {
  std::vector<int> selected;
  for (int type = 0; type < types(); ++type) {
    if (detail::fitting_index(*this, type) >= 0) selected.push_back(type);
  }
  return selected;
}

void require_energy(const std::string& name, const Model& model) {
  if (model.property() == Property::energy) return;
  detail::fail(name.c_str(), "this is a ", name_of(model.property()),
               " model, which has no energy and no forces");
}

}  // namespace dptab::potential
