#include <cmath>
#include <cstring>
#include <dptab/core/error.hpp>
#include <set>

#include "potential/model/checks.hpp"
#include "potential/model/shapes.hpp"
#include "potential/model/stored_table.hpp"

namespace dptab::potential {
namespace {

using detail::check_array;
using detail::check_range;
using detail::check_types;
using detail::max_cutoff;
using detail::refuse;
using detail::traits_of;
using dptab::detail::concat;

void check_network(const std::string& where, const Network& network, long inputs, int max_width) {
  if (network.table) refuse(where, "must have layers, and no stored table");
  check_range(where + ": the number of layers", static_cast<long>(network.layers.size()), 1,
              max_layers);
  for (std::size_t i = 0; i < network.layers.size(); ++i) {
    const Layer& layer = network.layers[i];
    const std::string name = concat(where, ", layer ", i, ":");
    if (layer.inputs != inputs) refuse(name, "must take ", inputs, " inputs, got ", layer.inputs);
    check_range(name + " the width", layer.outputs, 1, max_width);
    check_range(name + " the activation", static_cast<long>(layer.activation), 0,
                static_cast<long>(Activation::silut));
    check_array(name + " the threshold", {layer.threshold}, 1);
    check_array(name + " w", layer.weights, inputs * layer.outputs);
    if (!layer.bias.empty()) check_array(name + " b", layer.bias, layer.outputs);
    if (!layer.timestep.empty()) check_array(name + " idt", layer.timestep, layer.outputs);
    inputs = layer.outputs;
  }
}

void check_stored_table(const std::string& where, const Descriptor& d, const Network& network) {
  if (!network.layers.empty()) refuse(where, "has both layers and a stored table");
  check_range(where + ": the width", network.table->channels, 1, max_embedding_width);
  try {
    detail::table_data_of(d, *network.table);
  } catch (const Error& error) {
    refuse(where, "has a bad table:", std::strchr(error.what(), ' '));
  }
}

void check_pairs(const std::string& where, const std::vector<TypePair>& pairs, int types) {
  for (const TypePair& pair : pairs) check_types(where, {pair[0], pair[1]}, types);
}

/// Whether some pair of types that is not excluded uses embedding `index`.
bool is_needed(const Descriptor& d, int types, int index) {
  for (const int first : {index % types, index / types}) {
    for (int other = 0; other < types; ++other) {
      for (const auto& [t, u] : {TypePair{first, other}, TypePair{other, first}}) {
        const bool excluded = !traits_of(d).has_type_vector && !traits_of(d).embeds_pairs &&
                              detail::contains(d.exclude_types, t, u);
        if (!excluded && detail::network_index(d, types, t, u) == index) return true;
      }
    }
  }
  return false;
}

void check_embeddings(const std::string& where, const Descriptor& d, int types) {
  const long count = detail::network_index(d, types, types - 1, types - 1) + 1;
  if (static_cast<long>(d.embeddings.size()) != count) {
    refuse(where, "must have ", count, " embedding networks, got ", d.embeddings.size());
  }
  const int width = detail::channels(d);
  const bool embeds_types = traits_of(d).embeds_types;
  for (int i = 0; i < count; ++i) {
    const Network& network = d.embeddings[i];
    if (network.layers.empty() && !network.table && !is_needed(d, types, i)) continue;
    const std::string name = concat(where, " embedding ", i);
    if (network.table && !embeds_types) {
      check_stored_table(name, d, network);
    } else {
      check_network(name, network, 1 + (embeds_types ? detail::type_inputs(d) : 0),
                    max_embedding_width);
    }
    if (detail::output_width(network) != width) {
      refuse(name, "must have ", width, " outputs like the others, got ",
             detail::output_width(network));
    }
  }
  if (width == 0) refuse(where, "has no embedding network");
  if (traits_of(d).has_axis) check_range(where + " axis_neuron", d.axis_neuron, 1, width);
}

void check_gate(const std::string& where, const Descriptor& d, int types) {
  const int width = detail::channels(d);
  if (!d.strip_values.empty()) {
    const long pairs = long{types} * types;
    const bool with_padding = (!d.smooth && d.padding_type == PaddingType::none) ||
                              static_cast<long>(d.strip_values.size()) > pairs * width;
    return check_array(where + " strip_values", d.strip_values,
                       (pairs + (with_padding ? types : 0)) * width);
  }
  check_network(where + " embeddings_strip", d.strip, detail::type_inputs(d), max_embedding_width);
  if (detail::output_width(d.strip) != width) {
    refuse(where, "embeddings_strip must have ", width, " outputs, got ",
           detail::output_width(d.strip));
  }
}

void check_linear(const std::string& where, const Layer& layer, int inputs, int outputs) {
  check_network(where, Network{{layer}}, inputs, max_embedding_width);
  if (layer.outputs != outputs)
    refuse(where, "must have ", outputs, " outputs, got ", layer.outputs);
  if (layer.activation != Activation::none || detail::skip_copies(layer) > 0 ||
      !layer.timestep.empty())
    refuse(where, "must be linear");
}

void check_attention(const std::string& where, const Descriptor& d) {
  const std::vector<AttentionLayer>& layers = d.attention.layers;
  if (layers.empty()) return;
  if (d.kind != DescriptorKind::se_atten && d.kind != DescriptorKind::se_atten_v2)
    refuse(where, name_of(d.kind), " cannot have attention layers");
  check_range(where + " the number of attention layers", static_cast<long>(layers.size()), 1,
              max_layers);
  const double floor = d.attention.length_floor;
  if (!(floor > 0 && std::isnormal(floor)))
    refuse(where, "length_floor must be positive, got ", floor);
  const int width = detail::channels(d);
  const int hidden = layers[0].query.outputs;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const AttentionLayer& layer = layers[i];
    const std::string name = concat(where, " attention layer ", i, ":");
    check_linear(name + " the query", layer.query, width, hidden);
    check_linear(name + " the key", layer.key, width, hidden);
    check_linear(name + " the value", layer.value, width, hidden);
    check_linear(name + " the output", layer.output, hidden, width);
    check_array(name + " the norm's scale", layer.norm_scale, width);
    check_array(name + " the norm's shift", layer.norm_shift, width);
    check_array(name + " the scaling", {layer.scaling}, 1);
    if (!(layer.norm_epsilon >= 0 && std::isfinite(layer.norm_epsilon)))
      refuse(name, "ln_eps must be 0 or more, got ", layer.norm_epsilon);
  }
}

void check_type_rules(const std::string& where, const Descriptor& d) {
  const detail::KindTraits traits = traits_of(d);
  if (d.kind == DescriptorKind::se_atten_v2 && !(traits.gated && d.smooth))
    refuse(where, "se_atten_v2 must be smooth and have embeddings_strip");
  if (d.kind == DescriptorKind::se_a_ebd && traits.gated && d.smooth)
    refuse(where, "se_a_ebd cannot be smooth in strip mode");
  if (traits.has_type_vector && (traits.embeds_pairs || d.padding_type != PaddingType::none) &&
      d.padding_type != (traits.slots_by_type ? PaddingType::block : PaddingType::first_atom))
    refuse(where, "has a padding_type that does not fit ", traits.name);
  if (!d.gate_radius) return;
  if (!(*d.gate_radius >= 0 && std::isfinite(*d.gate_radius)))
    refuse(where, "gate_radius must be 0 or more, got ", *d.gate_radius);
  if (!d.smooth || traits.embeds_pairs) refuse(where, "cannot have a gate_radius");
}

void check_descriptor(const std::string& where, const Descriptor& d, int types) {
  const detail::KindTraits traits = traits_of(d);
  if (!(d.rcut > 0 && d.rcut <= max_cutoff)) {
    refuse(where, "rcut must be above 0 and at most ", max_cutoff, ", got ", d.rcut);
  }
  if (!std::isfinite(d.rcut_smth)) refuse(where, "rcut_smth must be finite, got ", d.rcut_smth);
  if (d.divisor && (traits.embeds_pairs || !(*d.divisor > 0 && std::isnormal(*d.divisor))))
    refuse(where, "the divisor must be positive, and se_e3 has none; got ", *d.divisor);
  if (!(d.env_protection >= 0 && std::isfinite(d.env_protection))) {
    refuse(where, "env_protection must be 0 or more, got ", d.env_protection);
  }
  const std::size_t blocks = traits.slots_by_type ? types : 1;
  if (d.sel.size() != blocks)
    refuse(where, "sel must have ", blocks, " entries, got ", d.sel.size());
  for (const int count : d.sel) check_range(where + " an entry of sel", count, 0, max_slots);
  check_range(where + " the sum of sel", detail::slots(d), 1, max_slots);
  check_pairs(where + " exclude_types", d.exclude_types, types);

  const long statistics = long{types} * detail::slots(d) * traits.components;
  check_array(where + " davg", d.davg, statistics);
  check_array(where + " dstd", d.dstd, statistics);
  for (long i = 0; i < statistics; ++i) {
    if (!std::isnormal(d.dstd[i])) refuse(where, "dstd holds ", d.dstd[i], " at ", i);
  }
  if (!d.excluded_row.empty()) {
    if (traits.slots_by_type || traits.embeds_pairs || (traits.gated && !d.smooth))
      refuse(where, "cannot have an excluded_row");
    check_array(where + " excluded_row", d.excluded_row, types);
  }
  check_type_rules(where, d);
  if (traits.has_type_vector || d.concat_output_tebd)
    check_network(where + " type_embedding", d.type_embedding, types, max_embedding_width);
  check_embeddings(where, d, types);
  if (traits.gated) check_gate(where, d, types);
  check_attention(where, d);
}

void check_fitting(const Model& model, long inputs) {
  const Fitting& fitting = model.fitting;
  const int types = model.types();
  check_types("fitting: exclude_types", fitting.exclude_types, types);
  check_types("fitting: vacuum_types", fitting.vacuum_types, types);
  check_array("fitting: bias_atom_e", fitting.bias_atom_e, types);
  check_array("fitting: fparam_avg", fitting.fparam_avg, model.fparams());
  check_array("fitting: fparam_inv_std", fitting.fparam_inv_std, model.fparams());
  if (!fitting.default_fparam.empty()) {
    check_array("fitting: default_fparam", fitting.default_fparam, model.fparams());
  }
  check_array("fitting: aparam_avg", fitting.aparam_avg, model.aparams());
  check_array("fitting: aparam_inv_std", fitting.aparam_inv_std, model.aparams());
  inputs += model.fparams() + model.aparams();
  check_range("fitting: the number of inputs", inputs, 1, max_fitting_width);

  const auto nets = static_cast<int>(fitting.nets.size());
  if (nets != 1 && nets != types) refuse("fitting:", "must have 1 or ", types, " nets, got ", nets);
  for (int i = 0; i < nets; ++i) {
    const Network& net = fitting.nets[i];
    if (net.layers.empty() && nets == types && detail::fitting_index(model, i) < 0) continue;
    const std::string name = concat("fitting: net ", i);
    check_network(name, net, inputs, max_fitting_width);
    if (const int outputs = detail::fitting_outputs(model); detail::output_width(net) != outputs) {
      refuse(name, "must have ", outputs == 1 ? "one output" : concat(outputs, " outputs"),
             ", got ", detail::output_width(net));
    }
  }
}

}  // namespace

void validate(const Model& model) {
  const int types = model.types();
  check_range("type_map: the number of types", types, 1, max_types);
  std::set<std::string> names;
  for (const std::string& name : model.type_map) {
    if (!names.insert(name).second) refuse("type_map", "names \"", name, "\" twice");
  }
  check_types("atom_exclude_types", model.atom_exclude_types, types);
  check_pairs("pair_exclude_types", model.pair_exclude_types, types);
  check_array("out_bias", model.out_bias, types);
  if (!model.final_bias.empty()) check_array("final_bias", model.final_bias, types);
  if (!model.members.empty()) return detail::check_members(model);
  if (model.pair_table) detail::check_pair_table(model);
  if (model.pair_table && model.descriptors.empty()) return;

  const auto count = static_cast<long>(model.descriptors.size());
  check_range("the number of descriptors", count, 1, max_descriptors);
  long inputs = 0;
  for (long i = 0; i < count; ++i) {
    const Descriptor& d = model.descriptors[i];
    const std::string where = count == 1 ? "descriptor:" : concat("descriptor ", i, ":");
    check_descriptor(where, d, types);
    if (model.fitting.vacuum_keeps_type_vector && !model.fitting.vacuum_types.empty() &&
        detail::inner_type_columns(model, d) > 0)
      refuse(where, "has a type vector that atom_ener keeps, and so must be the hybrid's last");
    inputs += detail::feature_columns(d, detail::channels(d)) + detail::type_columns(d);
  }
  check_range("hybrid: the sum of the largest sel", detail::slots(model), 1, max_slots);
  if (model.property() != Property::energy) detail::check_tensor(model);
  check_fitting(model, inputs);
}

}  // namespace dptab::potential
