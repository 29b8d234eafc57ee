#include <algorithm>

#include "io/models/dp/parts.hpp"
#include "potential/model/traits.hpp"

namespace dptab::io::detail {
namespace {

using potential::Descriptor;
using potential::DescriptorKind;
using potential::max_embedding_width;

DescriptorKind read_kind(const Json& json) {
  if (json.text() == "dpa1") return DescriptorKind::se_atten;
  for (const DescriptorKind kind :
       {DescriptorKind::se_e2_a, DescriptorKind::se_r, DescriptorKind::se_e3,
        DescriptorKind::se_atten_v2, DescriptorKind::se_e3_tebd}) {
    if (json.text() == name_of(kind)) return kind;
  }
  json.fail("the descriptor ", json.shown(),
            " is not supported; dptab evaluates se_e2_a, se_e2_r, se_e3, se_atten, se_atten_v2, "
            "se_e3_tebd and hybrids of these");
}

/// Returns the number of slots.
int read_sel(const Json& json, int blocks, Descriptor& descriptor) {
  int slots = 0;
  for (const Json& item : json.items(potential::max_types)) {
    slots += descriptor.sel.emplace_back(item.integer(0, potential::max_slots));
  }
  if (static_cast<int>(descriptor.sel.size()) != blocks) {
    json.fail("must have ", blocks, " entries, got ", json.shown());
  }
  if (slots > potential::max_slots) {
    json.fail("adds up to ", slots, "; the limit is ", potential::max_slots);
  }
  return slots;
}

void check_env_mat(const Json& json) {
  if (json.is_null()) return;
  Fields fields(json);
  // Copies that DeePMD-kit does not read back.
  fields.ignore({"rcut", "rcut_smth", "protection"});
  fields.require_off("use_exp_switch", "false", "the exponential switch function");
  fields.refuse_others();
}

Descriptor read_descriptor(Source& source, const Json& json) {
  const int types = source.types;
  Fields fields(json);
  Descriptor descriptor;
  descriptor.kind = read_kind(fields.take("type"));
  const auto traits = potential::detail::traits_of(descriptor.kind);
  const bool one_block = !traits.slots_by_type;
  fields.require_off("lmax", "1", "higher angular degrees");
  fields.require_off("spin", "null", "spin models");
  check_version(fields, !one_block ? 3 : traits.has_axis ? 4 : 2);
  check_env_mat(fields.take("env_mat"));
  if (one_block) read_type_networks(source, fields, descriptor);

  descriptor.rcut = fields.take("rcut").number();
  descriptor.rcut_smth = fields.take("rcut_smth").number();
  const Json protection = fields.take("env_protection");
  if (!protection.is_null()) descriptor.env_protection = protection.number();
  descriptor.exclude_types = read_type_pairs(source, fields.take("exclude_types"));
  const int slots = read_sel(fields.take("sel"), one_block ? 1 : types, descriptor);

  if (!traits.embeds_pairs) descriptor.type_one_side = fields.take("type_one_side").flag();
  const int axes = one_block ? 0 : descriptor.type_one_side && !traits.embeds_pairs ? 1 : 2;
  if (traits.has_axis) {
    descriptor.axis_neuron = fields.take("axis_neuron").integer(1, max_embedding_width);
  }
  descriptor.embeddings =
      read_networks(source, fields.take("embeddings"), axes, max_embedding_width);
  const auto is_null = [](const potential::Network& network) { return network.layers.empty(); };
  if (std::all_of(descriptor.embeddings.begin(), descriptor.embeddings.end(), is_null)) {
    json["embeddings"].fail(
        "holds no network, as when a compressed model was converted; give the original .pb or "
        ".pth file");
  }

  Fields variables(fields.take("@variables"));
  const Extents shape{types, slots, traits.components};
  descriptor.davg = source.arrays.read(variables.take("davg"), shape);
  descriptor.dstd = source.arrays.read(variables.take("dstd"), shape);
  variables.refuse_others();

  // These record how the arrays came about, or repeat what is stored elsewhere.
  fields.ignore({"neuron", "resnet_dt", "set_davg_zero", "activation_function", "precision",
                 "trainable", "type_map", "compress"});
  fields.refuse_others();
  return descriptor;
}

}  // namespace

std::vector<int> read_types(const Source& source, const Json& json) {
  std::vector<int> list;
  for (const Json& item : json.items(potential::max_types)) {
    const int type = item.integer(0, std::max(source.types, source.names) - 1);
    if (type < source.types) list.push_back(type);
  }
  return list;
}

std::vector<potential::TypePair> read_type_pairs(const Source& source, const Json& json) {
  std::vector<potential::TypePair> pairs;
  for (const Json& item : json.items(potential::max_types * potential::max_types)) {
    if (item.items(2).size() != 2) item.fail("must be a pair of types, got ", item.shown());
    const std::vector<int> pair = read_types(source, item);
    if (pair.size() == 2) pairs.push_back({pair[0], pair[1]});
  }
  return pairs;
}

std::vector<Descriptor> read_descriptors(Source& source, const Json& json) {
  if (json["type"].text() != "hybrid") return {read_descriptor(source, json)};
  Fields fields(json);
  check_version(fields, 1);
  fields.ignore({"type"});
  const std::vector<Json> members = fields.take("list").items(potential::max_descriptors);
  fields.refuse_others();
  std::vector<Descriptor> descriptors;
  for (const Json& member : members) {
    const Json type = member["type"];
    if (type.text() == "hybrid") {
      type.fail(type.shown(), " is not supported inside a hybrid descriptor");
    }
    descriptors.push_back(read_descriptor(source, member));
  }
  return descriptors;
}

}  // namespace dptab::io::detail
