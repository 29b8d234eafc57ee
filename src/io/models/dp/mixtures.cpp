// Descriptions of models that are made of others: linear combinations, ZBL and pair tables.

#include <algorithm>

#include "io/models/dp/parts.hpp"

namespace dptab::io::detail {
namespace {

using potential::Member;
using potential::Model;

bool has_bias(const Model& model) {
  return std::any_of(model.out_bias.begin(), model.out_bias.end(), [](double b) { return b != 0; });
}

bool has_exclusions(const Model& model) {
  return !model.atom_exclude_types.empty() || !model.pair_exclude_types.empty();
}

void read_pair_table(Source& source, Fields& fields, Model& model) {
  Fields tab(fields.take("tab"));
  check_version(tab, 1);
  Fields variables(tab.take("@variables"));
  potential::PairTable& table = model.pair_table.emplace();
  const Json data = variables.take("tab_data");
  const Json info = variables.take("tab_info");
  table.coefficients = source.arrays.read(data, source.arrays.shape(data));
  if (const std::vector<double> grid = source.arrays.read(info, {4}); !grid.empty()) {
    table.start = grid[0];
    table.step = grid[1];
    if (grid[3] != source.types)
      info.fail("is for ", grid[3], " types, but the type map names ", source.types);
    if (4 * grid[2] * grid[3] * grid[3] != static_cast<double>(table.coefficients.size()))
      data.fail("must hold 4 values in each of ", grid[2], " rows for each pair of types");
  }
  // A ZBL checkpoint has neither, since they are the descriptor's.
  if (const Json rcut = fields.take("rcut"); !rcut.is_null()) table.rcut = rcut.number();
  const Json sel = fields.take("sel");
  for (const Json& count : sel.is_number() ? std::vector{sel} : sel.items(potential::max_types))
    table.sel += count.integer(0, potential::max_slots);
  // These repeat `tab_info`, or are what the rows were fitted to.
  tab.ignore({"rmin", "rmax", "hh", "ntypes", "rcut", "nspline"});
  variables.ignore({"vdata"});
  tab.refuse_others();
  variables.refuse_others();
}

/// A member's type for each of the whole's, as a PyTorch file stores them.
std::vector<int> stored_types(Source& source, const Json& mapping, const Model& whole,
                              const Model& member) {
  std::vector<int> types;
  for (const double type : source.arrays.read(mapping, {whole.types()})) {
    if (!(type >= 0 && type < member.types())) mapping.fail("holds ", type, ", which is no type");
    types.push_back(static_cast<int>(type));
  }
  return types;
}

std::vector<int> named_types(const Json& json, const Model& whole, const Model& member) {
  std::vector<int> types;
  for (const std::string& name : whole.type_map) {
    const auto found = std::find(member.type_map.begin(), member.type_map.end(), name);
    if (found == member.type_map.end()) json["type_map"].fail("lacks ", Json::quoted(name));
    types.push_back(static_cast<int>(found - member.type_map.begin()));
  }
  return types;
}

void read_members(Source& source, Fields& fields, Model& whole) {
  const Json list = fields.take("models");
  const std::vector<Json> items = list.items(potential::max_members);
  const std::vector<Json> mappings = fields.take("mapping_list").items(items.size());
  if (items.empty()) list.fail("must hold at least one model");
  for (std::size_t i = 0; i < items.size(); ++i) {
    Model member = read_atomic_model(source, items[i]);
    // Only the PyTorch back end heeds a member's own bias and exclusions.
    if (!source.from_pytorch) {
      member.out_bias.assign(member.out_bias.size(), 0);
      member.atom_exclude_types.clear();
      member.pair_exclude_types.clear();
    }
    std::vector<int> types = i < mappings.size() ? stored_types(source, mappings[i], whole, member)
                                                 : named_types(items[i], whole, member);
    whole.members.push_back({std::move(member), 1, std::move(types)});
  }
}

void read_weights(const Json& weights, std::vector<Member>& members) {
  if (weights.equals("\"sum\"")) return;
  const bool mean = weights.is_null() || weights.equals("\"mean\"");
  if (!mean &&
      !(weights.is_list() && weights.items(potential::max_members).size() == members.size()))
    weights.fail("must be \"sum\", \"mean\" or a number for each model, got ", weights.shown());
  for (std::size_t i = 0; i < members.size(); ++i) {
    members[i].weight =
        mean ? 1 / static_cast<double>(members.size()) : weights.items(members.size())[i].number();
  }
}

/// DeePMD-kit describes ZBL as two members with weights that vary. Here they become one model.
Model join_zbl(const Source& source, const Json& json, Fields& fields, Model whole) {
  std::vector<Member>& members = whole.members;
  if (members.size() != 2 || members[0].model.descriptors.empty() || members[0].model.pair_table ||
      !members[1].model.pair_table || !members[1].model.descriptors.empty())
    json["models"].fail("must be a standard model and a pair table");
  Model model = std::move(members[0].model);
  const Model& pairs = members[1].model;
  const bool own_list =
      pairs.cutoff() != 0 && (pairs.cutoff() != model.cutoff() || pairs.sel() != model.sel());
  if (model.type_map != whole.type_map || pairs.type_map != whole.type_map || own_list ||
      has_exclusions(model) || has_exclusions(pairs))
    json["models"].fail("must share their types, exclusions, rcut and sel");

  potential::PairTable& table = model.pair_table.emplace(*pairs.pair_table);
  table.rcut = table.sel = 0;
  table.bias = pairs.out_bias;
  table.switch_start = fields.take("sw_rmin").number();
  table.switch_end = fields.take("sw_rmax").number();
  if (const Json alpha = fields.take("smin_alpha"); !alpha.is_null())
    table.softmin_length = alpha.number();
  table.softmin_floor = source.from_pytorch ? 1e-20 : 0;
  model.final_bias = whole.out_bias;
  model.atom_exclude_types = whole.atom_exclude_types;
  model.pair_exclude_types = whole.pair_exclude_types;
  model.notes = whole.notes;
  return model;
}

}  // namespace

bool is_mixture(const std::string& type) {
  return type == "linear" || type == "linear_ener" || type == "zbl" || type == "pairtab";
}

Model read_mixture(Source& source, const Json& json, Fields& fields, Model model) {
  const std::string type = json["type"].text();
  if (type == "pairtab") {
    read_pair_table(source, fields, model);
    return model;
  }
  read_members(source, fields, model);
  const auto is_biased = [](const Member& member) { return has_bias(member.model); };
  if (source.is_converted && std::any_of(model.members.begin(), model.members.end(), is_biased)) {
    model.notes.emplace_back(
        "DeePMD-kit leaves out the members' energy biases when it evaluates this converted file; "
        "dptab adds them, as the PyTorch original does.");
  }
  const Json weights = fields.take("weights");
  if (type == "zbl") return join_zbl(source, json, fields, std::move(model));
  read_weights(weights, model.members);
  return model;
}

}  // namespace dptab::io::detail
