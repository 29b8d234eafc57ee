#include <algorithm>
#include <sstream>

#include "io/models/dp/parts.hpp"
#include "util/text.hpp"

namespace dptab::io::detail {
namespace {

using potential::Activation;

/// The number in a name such as silut:2.5.
double read_threshold(const Json& json) {
  std::istringstream text(json.text().substr(json.text().rfind(':') + 1));
  text.imbue(std::locale::classic());
  double threshold = 0;
  if (!(text >> threshold) || !(text >> std::ws).eof()) {
    json.fail("the activation ", json.shown(), " must end in a number");
  }
  return threshold;
}

void read_activation(const Source& source, const Json& json, potential::Layer& layer) {
  std::string name = json.is_null() ? "none" : dptab::detail::lower_case(json.text());
  if (name.rfind("silut", 0) == 0 || name.rfind("custom_silu", 0) == 0) {
    if (name.find(':') != std::string::npos) layer.threshold = read_threshold(json);
    layer.activation = Activation::silut;
    return;
  }
  if (name == "gelu_tf") {
    layer.activation = source.from_tensorflow ? Activation::gelu_tf : Activation::gelu;
    return;
  }
  if (name == "linear") name = "none";
  for (const Activation known :
       {Activation::none, Activation::tanh, Activation::gelu, Activation::softplus,
        Activation::relu, Activation::relu6, Activation::sigmoid, Activation::silu}) {
    layer.activation = known;
    if (name == name_of(known)) return;
  }
  json.fail("the activation ", json.shown(), " is not supported");
}

}  // namespace

potential::Layer read_layer(Source& source, const Json& json, int max_width) {
  Fields fields(json);
  check_version(fields, 2);
  Fields variables(fields.take("@variables"));
  const Json weights = variables.take("w");
  const Extents shape = source.arrays.shape(weights);
  const auto allowed = [&](std::int64_t width) { return width >= 1 && width <= max_width; };
  if (shape.size() != 2 || !allowed(shape[0]) || !allowed(shape[1])) {
    weights.fail("must be a matrix with 1 to ", max_width, " rows and columns, got shape ",
                 to_text(shape));
  }
  const auto per_output = [&](const char* name, const char* announcement) {
    const Json variable = variables.take(name);
    const Json announced = fields.take(announcement);
    if (!announced.is_null() && announced.flag() == variable.is_null()) {
      announced.fail("is ", announced.shown(), ", but the array ", name, " is ", variable.shown());
    }
    return variable.is_null() ? std::vector<double>() : source.arrays.read(variable, {shape[1]});
  };
  potential::Layer layer;
  layer.inputs = static_cast<int>(shape[0]);
  layer.outputs = static_cast<int>(shape[1]);
  const Json activation = fields.take("activation_function");
  // Python's None is the identity, but a layer that does not say is damaged.
  if (activation.is_null() && !activation.equals("null")) activation.fail("is missing");
  read_activation(source, activation, layer);
  layer.resnet = fields.take("resnet").flag();
  layer.weights = source.arrays.read(weights, shape);
  layer.bias = per_output("b", "bias");
  layer.timestep = per_output("idt", "use_timestep");
  fields.ignore({"precision", "trainable"});
  fields.refuse_others();
  variables.refuse_others();
  return layer;
}

void check_version(Fields& fields, int newest) {
  fields.ignore({"@class"});
  const Json version = fields.take("@version");
  if (!version.is_null() && version.integer(1, 1 << 30) > newest) {
    version.fail("is ", version.shown(), ", but dptab knows the versions up to ", newest,
                 "; a later one may change the results");
  }
}

potential::Network read_network(Source& source, const Json& json, int max_width) {
  potential::Network network;
  if (json.is_null()) return network;
  Fields fields(json);
  check_version(fields, json["@class"].equals("\"EmbeddingNetwork\"") ? 2 : 1);
  // These record how the layers came about.
  fields.ignore({"in_dim", "out_dim", "neuron", "activation_function", "resnet_dt", "bias",
                 "bias_out", "precision", "trainable"});
  const std::vector<Json> layers = fields.take("layers").items(potential::max_layers);
  fields.refuse_others();
  const auto cleared = [](const Json& layer) { return layer["@variables"]["w"].is_null(); };
  if (std::all_of(layers.begin(), layers.end(), cleared)) return network;
  for (const Json& layer : layers) network.layers.push_back(read_layer(source, layer, max_width));
  return network;
}

std::vector<potential::Network> read_networks(Source& source, const Json& json, int axes,
                                              int max_width) {
  const int types = source.types;
  Fields fields(json);
  check_version(fields, 1);
  fields.ignore({"ndim", "ntypes", "network_type"});
  const Json list = fields.take("networks");
  fields.refuse_others();
  const std::vector<Json> items = list.items(potential::max_types * potential::max_types);
  const std::size_t count = axes == 0 ? 1 : axes == 1 ? types : types * types;
  if (items.size() != count) list.fail("must hold ", count, " networks, got ", items.size());
  std::vector<potential::Network> networks;
  for (const Json& item : items) networks.push_back(read_network(source, item, max_width));
  return networks;
}

}  // namespace dptab::io::detail
