// The type embedding, the strip network and the attention layers of a descriptor.

#include <cmath>

#include "io/models/dp/parts.hpp"

namespace dptab::io::detail {
namespace {

using potential::AttentionLayer;
using potential::Descriptor;
using potential::DescriptorKind;
using potential::Layer;
using potential::max_embedding_width;

potential::Network read_type_embedding(Source& source, const Json& json) {
  Fields fields(json);
  check_version(fields, 2);
  fields.require_off("use_econf_tebd", "false", "type embeddings from electron configurations");
  fields.ignore({"ntypes", "neuron", "resnet_dt", "precision", "activation_function", "trainable",
                 "padding", "use_tebd_bias", "type_map"});
  const Json network = fields.take("embedding");
  fields.refuse_others();
  return read_network(source, network, max_embedding_width);
}

/// Every level above an attention layer repeats its settings.
void ignore_copies(Fields& fields) {
  check_version(fields, 1);
  fields.ignore({"layer_num", "nnei", "embed_dim", "hidden_dim", "head_dim", "dotr", "do_mask",
                 "scaling_factor", "normalize", "temperature", "trainable_ln", "ln_eps", "smooth",
                 "precision", "trainable", "seed"});
}

/// The outputs of `all` are the queries, the keys and the values, in this order.
Layer third_of(const Layer& all, int index) {
  const long width = all.outputs / 3;
  const auto columns = [&](const std::vector<double>& rows) {
    std::vector<double> part;
    for (auto row = rows.begin(); row != rows.end(); row += all.outputs)
      part.insert(part.end(), row + index * width, row + (index + 1) * width);
    return part;
  };
  return {all.inputs,           static_cast<int>(width), all.activation,       all.resnet,
          columns(all.weights), columns(all.bias),       columns(all.timestep)};
}

double number_or(const Json& json, double fallback) {
  return json.is_null() ? fallback : json.number();
}

bool flag_or(const Json& json, bool fallback) { return json.is_null() ? fallback : json.flag(); }

/// A setting of the descriptor, which a layer may repeat but not contradict.
void require_same(Fields& fields, const char* key, bool value) {
  const Json own = fields.take(key);
  if (flag_or(own, value) != value) own.fail("is ", own.shown(), ", unlike in the descriptor");
}

/// A checkpoint's layers have no settings of their own.
struct LayerDefaults {
  Json temperature;
  double scaling_factor;
  double epsilon;
};

void read_projections(Source& source, const Json& json, const Descriptor& descriptor,
                      const LayerDefaults& defaults, AttentionLayer& layer) {
  Fields fields(json);
  fields.require_off("num_heads", "1", "several attention heads");
  require_same(fields, "dotr", descriptor.attention.dotr);
  require_same(fields, "normalize", descriptor.attention.normalize);
  require_same(fields, "smooth", descriptor.smooth);
  const Layer all = read_layer(source, fields.take("in_proj"), 3 * max_embedding_width);
  if (all.outputs % 3 != 0) json["in_proj"].fail("must have three equal parts");
  layer.query = third_of(all, 0);
  layer.key = third_of(all, 1);
  layer.value = third_of(all, 2);
  layer.output = read_layer(source, fields.take("out_proj"), max_embedding_width);

  const double factor = number_or(fields.take("scaling_factor"), defaults.scaling_factor);
  const double by_width = 1 / std::sqrt(layer.query.outputs * factor);
  layer.scaling =
      number_or(fields.take("scaling"),
                number_or(fields.take("temperature"), number_or(defaults.temperature, by_width)));
  ignore_copies(fields);
  fields.ignore({"bias"});
  fields.refuse_others();
}

void read_norm(Source& source, const Json& json, double epsilon, AttentionLayer& layer) {
  Fields fields(json);
  check_version(fields, 1);
  layer.norm_epsilon = number_or(fields.take("eps"), epsilon);
  Fields variables(fields.take("@variables"));
  layer.norm_scale = source.arrays.read(variables.take("w"), {layer.output.outputs});
  layer.norm_shift = source.arrays.read(variables.take("b"), {layer.output.outputs});
  variables.refuse_others();
  fields.ignore({"precision", "trainable"});
  fields.refuse_others();
}

void read_attention(Source& source, Fields& fields, Descriptor& descriptor) {
  const Json count = fields.take("attn_layer");
  const Json all = fields.take("attention_layers");
  potential::Attention& attention = descriptor.attention;
  attention.dotr = flag_or(fields.take("attn_dotr"), true);
  attention.normalize = flag_or(fields.take("normalize"), true);
  // The other back ends keep this option, and do nothing with it.
  attention.mask_diagonal = flag_or(fields.take("attn_mask"), false) && source.from_tensorflow;
  const LayerDefaults defaults{fields.take("temperature"),
                               number_or(fields.take("scaling_factor"), 1),
                               number_or(fields.take("ln_eps"), 1e-5)};
  fields.ignore({"attn", "trainable_ln"});

  std::vector<Json> layers;
  if (!all.is_null()) {
    Fields stack(all);
    layers = stack.take("attention_layers").items(potential::max_layers);
    ignore_copies(stack);
    stack.refuse_others();
  }
  if (count.integer(0, potential::max_layers) != static_cast<int>(layers.size()))
    count.fail("is ", count.shown(), ", but there are ", layers.size(), " attention layers");
  for (const Json& json : layers) {
    Fields parts(json);
    AttentionLayer layer;
    read_projections(source, parts.take("attention_layer"), descriptor, defaults, layer);
    read_norm(source, parts.take("attn_layer_norm"), defaults.epsilon, layer);
    ignore_copies(parts);
    parts.refuse_others();
    attention.layers.push_back(std::move(layer));
  }
}

bool is_strip_mode(const Json& mode) {
  if (mode.text() != "strip" && mode.text() != "concat")
    mode.fail("must be \"concat\" or \"strip\", got ", mode.shown());
  return mode.text() == "strip";
}

}  // namespace

void read_type_networks(Source& source, Fields& fields, Descriptor& descriptor) {
  fields.require_off("use_econf_tebd", "false", "type embeddings from electron configurations");
  fields.ignore({"ntypes", "tebd_dim", "use_tebd_bias"});
  const bool of_pairs = descriptor.kind == DescriptorKind::se_e3_tebd;
  bool strip = true;
  if (descriptor.kind != DescriptorKind::se_atten_v2) {
    strip = is_strip_mode(fields.take("tebd_input_mode"));
    descriptor.smooth = fields.take(of_pairs ? "smooth" : "smooth_type_embedding").flag();
    if (!of_pairs && strip && descriptor.smooth) descriptor.kind = DescriptorKind::se_atten_v2;
  }
  descriptor.padding_type = potential::PaddingType::first_atom;
  descriptor.concat_output_tebd = fields.take("concat_output_tebd").flag();
  descriptor.type_embedding = read_type_embedding(source, fields.take("type_embedding"));
  if (strip) {
    const Json networks = fields.take("embeddings_strip");
    descriptor.strip = read_networks(source, networks, 0, max_embedding_width).front();
    if (descriptor.strip.layers.empty()) {
      networks.fail(
          "holds no network, as when a compressed model was converted; give the original .pb or "
          ".pth file");
    }
  }
  if (!of_pairs) read_attention(source, fields, descriptor);
}

}  // namespace dptab::io::detail
