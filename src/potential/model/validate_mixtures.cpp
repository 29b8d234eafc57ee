// The fields of pair tables, linear models, dipoles and polarizabilities.

#include <set>
#include <tuple>

#include "potential/model/checks.hpp"
#include "potential/model/shapes.hpp"

namespace dptab::potential::detail {
namespace {

void check_positive(const std::string& where, double value) {
  if (!(value > 0 && std::isnormal(value))) refuse(where, "must be positive, got ", value);
}

void require_no_fitting(const Model& model, const char* what) {
  const Fitting& f = model.fitting;
  if (!model.descriptors.empty() || !f.nets.empty() || !f.exclude_types.empty() ||
      !f.fparam_avg.empty() || !f.aparam_avg.empty() || !f.default_fparam.empty() ||
      !f.vacuum_types.empty() || f.property != Property::energy)
    refuse(what, "cannot have descriptors or a fitting of its own");
}

int count_members(const Model& model) {
  int count = 0;
  for (const Member& member : model.members) count += 1 + count_members(member.model);
  return count;
}

void check_member(const Model& whole, const Member& member) {
  validate(member.model);
  if (member.model.property() != Property::energy)
    refuse("it", "is a ", name_of(member.model.property()), " model, but only energies are summed");
  check_array("its weight", {member.weight}, 1);
  const auto mapped = static_cast<long>(member.types.size());
  if ((mapped > 0 ? mapped : member.model.types()) != whole.types())
    refuse("it", "must have a type for each of the ", whole.types(), " of the linear model");
  check_types("its types", member.types, member.model.types());
  if (std::set(member.types.begin(), member.types.end()).size() < member.types.size())
    refuse("it", "has one type for two of the linear model's");
  for (const auto& [name, own, all] :
       {std::tuple{"fparam", member.model.fparams(), whole.fparams()},
        {"aparam", member.model.aparams(), whole.aparams()}}) {
    if (own > 0 && own != all) refuse("it", "takes ", own, ' ', name, ", but another takes ", all);
  }
}

}  // namespace

void check_members(const Model& model) {
  require_no_fitting(model, "a linear model");
  if (model.pair_table) refuse("a linear model", "can have a pair table only as a member");
  check_range("the number of members", count_members(model), 1, max_members);
  for (std::size_t i = 0; i < model.members.size(); ++i) {
    try {
      check_member(model, model.members[i]);
    } catch (const Error& error) {
      refuse(concat("member ", i, ":"), error.what());
    }
  }
}

void check_pair_table(const Model& model) {
  const PairTable& table = *model.pair_table;
  const long per_row = 4L * model.types() * model.types();
  const long rows = std::max(static_cast<long>(table.coefficients.size()) / per_row, 1L);
  check_array("pair table: tab_data", table.coefficients, rows * per_row);
  check_array("pair table: its start", {table.start}, 1);
  check_positive("pair table: its step", table.step);
  if (!table.bias.empty()) check_array("pair table: its bias", table.bias, model.types());
  if (model.descriptors.empty()) {
    require_no_fitting(model, "a pair table without descriptors");
    check_positive("pair table: rcut", table.rcut);
    if (table.rcut > max_cutoff)
      refuse("pair table: rcut", "must be at most ", max_cutoff, ", got ", table.rcut);
    return check_range("pair table: sel", table.sel, 1, max_slots);
  }
  check_positive("pair table: smin_alpha", table.softmin_length);
  if (!(table.softmin_floor >= 0 && table.softmin_floor < 1))
    refuse("pair table: softmin_floor", "must be from 0 to below 1, got ", table.softmin_floor);
  check_array("pair table: sw_rmin", {table.switch_start}, 1);
  check_positive("pair table: sw_rmax less sw_rmin", table.switch_end - table.switch_start);
  for (const int type : model.fitting.exclude_types) {
    if (!contains(model.atom_exclude_types, type))
      refuse("pair table:", "type ", type, " is excluded from the fitting alone");
  }
}

void check_tensor(const Model& model) {
  const Fitting& fitting = model.fitting;
  const std::string where = concat(name_of(fitting.property), ":");
  if (model.pair_table || !model.final_bias.empty() || !fitting.vacuum_types.empty())
    refuse(where, "a pair table, a final bias and atom_ener are only for energies");
  if (tensor_channels(model) == 0)
    refuse(where, "needs a descriptor with an axis, such as se_e2_a or se_atten");
  const long types = model.types();
  if (!fitting.tensor.output_bias.empty())
    check_array(where + " bias_atom_e", fitting.tensor.output_bias, types * fitting_outputs(model));
  if (fitting.property == Property::dipole) return;
  check_array(where + " scale", fitting.tensor.scale, types);
  check_array(where + " the shift", fitting.tensor.shift, types);
}

}  // namespace dptab::potential::detail
