#include "io/models/pb/networks.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "io/models/pb/formula.hpp"

namespace dptab::io::detail::pb {
namespace {

using potential::Activation;

constexpr double gelu_cubic = 0.044715;

struct Spelling {
  Activation activation;
  Formula formula;
};

/// Variable 0 is the activation's argument, and the others are numbers.
std::vector<Spelling> make_spellings() {
  const Formula z = Formula::variable(0), a = Formula::variable(1), b = Formula::variable(2),
                c = Formula::variable(3), d = Formula::variable(4);
  const Formula silu = z * apply(Op::sigmoid, z);
  const Formula twice_cdf =
      1 + apply(Op::tanh, 0.7978845608028654 * (z + a * apply(Op::pow, z, 3)));
  return {
      {Activation::tanh, apply(Op::tanh, z)},
      {Activation::gelu, apply(Op::gelu, z)},
      {Activation::softplus, apply(Op::softplus, z)},
      {Activation::relu, apply(Op::relu, z)},
      {Activation::relu6, apply(Op::relu6, z)},
      {Activation::sigmoid, apply(Op::sigmoid, z)},
      {Activation::silu, silu},
      {Activation::gelu_tf, 0.5 * z * twice_cdf},
      {Activation::gelu_tf, z * (0.5 * twice_cdf)},  // DeePMD-kit 1.2.0
      {Activation::silut,
       {Op::select, {apply(Op::less, z, a), silu, apply(Op::tanh, b * (z - c)) + d}}},
  };
}

/// Checks the numbers in an activation's formula, and notes in `layer` what they decide.
bool take_numbers(const std::vector<double>& numbers, LayerNodes& layer) {
  if (layer.activation == Activation::gelu_tf) {
    if (numbers[0] == gelu_cubic) layer.activation = Activation::gelu;
    return is_rounded(numbers[0], gelu_cubic);
  }
  if (layer.activation != Activation::silut) return true;
  const double z = layer.threshold = numbers[0];
  const double sigmoid = 1 / (1 + std::exp(-z));
  // In a float32 model the threshold is rounded too.
  const auto near = [](double a, double b) { return std::abs(a - b) <= 1e-6 * (1 + std::abs(b)); };
  return near(numbers[1], sigmoid * (1 + z * (1 - sigmoid))) && numbers[2] == z &&
         near(numbers[3], z * sigmoid);
}

/// Notes the activation that gives `node`, and returns its argument. That is `node` if it has none.
const Node& match_activation(Graph& graph, const Node& node, LayerNodes& layer) {
  static const std::vector<Spelling> spellings = make_spellings();
  for (const Spelling& spelling : spellings) {
    const std::optional<Bindings> bindings = spelling.formula.match(graph, {&node, 0});
    if (!bindings || (*bindings)[0].node->size != node.size) continue;
    std::vector<double> numbers;
    for (std::size_t i = 1; i < bindings->size() && (*bindings)[i].node != nullptr; ++i) {
      expect((*bindings)[i].node->size == 1, node, "its activation is not one that dptab knows");
      numbers.push_back(graph.value((*bindings)[i]));
    }
    layer.activation = spelling.activation;
    expect(take_numbers(numbers, layer), node, "its activation is not one that dptab knows");
    return *(*bindings)[0].node;
  }
  return node;
}

/// If `node` applies `op` to each row and a known vector, notes the vector and returns the rows.
const Node& match_row_vector(const Node& node, Op op, const Node*& vector) {
  if (node.op != op || node.inputs.size() != 2 || node.shape.size() != 2) return node;
  const Node& operand = node.input(1);
  if (!operand.known || operand.shape.empty() || operand.size != operand.shape.back() ||
      operand.size != node.shape[1] || node.input(0).size != node.size) {
    return node;
  }
  vector = &unwrapped(operand);
  return unwrapped(node.input(0));
}

/// activation(x · weights + bias) * timestep
std::optional<LayerNodes> match_dense(Graph& graph, const Node& node) {
  LayerNodes layer;
  const Node& activated = match_row_vector(node, Op::mul, layer.timestep);
  const Node& affine = match_activation(graph, activated, layer);
  const Node& product = match_row_vector(affine, Op::add, layer.bias);
  if (product.op != Op::matmul || product.product.left_transposed ||
      product.product.right_transposed || !product.input(1).known || product.product.inner == 0) {
    return std::nullopt;
  }
  layer.input = &unwrapped(product.input(0));
  layer.weights = &product.input(1);
  for (const Node* vector : {layer.bias, layer.timestep}) {
    if (vector != nullptr && vector->size != layer.outputs()) return std::nullopt;
  }
  return layer;
}

/// Whether `node` is the layer's input, or that input twice side by side.
bool is_skip(const Node& node, const LayerNodes& layer) {
  if (layer.outputs() == layer.inputs()) return &node == layer.input;
  const auto is_input = [&](const Node* half) {
    return &unwrapped(*half) == layer.input && half->shape[1] == layer.inputs();
  };
  return layer.outputs() == 2 * layer.inputs() && node.op == Op::concat && node.axis == 1 &&
         node.shape.size() == 2 && node.inputs.size() == 2 && is_input(node.inputs[0]) &&
         is_input(node.inputs[1]);
}

std::optional<LayerNodes> match_layer(Graph& graph, const Node& node) {
  if (node.op == Op::add && node.inputs.size() == 2 && node.input(1).size == node.size) {
    std::optional<LayerNodes> layer = match_dense(graph, unwrapped(node.input(1)));
    if (layer && is_skip(unwrapped(node.input(0)), *layer)) {
      layer->resnet = true;
      return layer;
    }
  }
  return match_dense(graph, node);
}

std::vector<LayerNodes> match_layers(Graph& graph, const Node& output) {
  std::vector<LayerNodes> layers;
  const Node* node = &output;
  while (const std::optional<LayerNodes> layer = match_layer(graph, *node)) {
    expect(layers.empty() || layers.back().inputs() == layer->outputs(), *node,
           "its width is not the one that the next layer takes");
    expect(layers.size() < potential::max_layers, output, "its network has too many layers");
    expect(std::max(layer->inputs(), layer->outputs()) <= potential::max_fitting_width, *node,
           "its layer is too wide");
    layers.push_back(*layer);
    node = layer->input;
  }
  std::reverse(layers.begin(), layers.end());
  return layers;
}

}  // namespace

bool AppliedNetwork::shares_layers(const AppliedNetwork& other) const {
  const auto key = [](const LayerNodes& layer) {
    return std::make_tuple(&unwrapped(*layer.weights), layer.inputs(), layer.bias, layer.timestep,
                           layer.activation, layer.threshold, layer.resnet);
  };
  return std::equal(layers.begin(), layers.end(), other.layers.begin(), other.layers.end(),
                    [&](const LayerNodes& a, const LayerNodes& b) { return key(a) == key(b); });
}

std::optional<AppliedNetwork> match_network(Graph& graph, Run output) {
  output = graph.origin(output);
  AppliedNetwork network{output.node, match_layers(graph, *output.node), {}};
  if (network.layers.empty()) return std::nullopt;
  const long outputs = network.outputs(), inputs = network.layers[0].inputs();
  expect(output.first % outputs == 0 && output.count % outputs == 0, *output.node,
         "only a part of its rows is used");
  network.input = {network.layers[0].input, output.first / outputs * inputs,
                   output.count / outputs * inputs};
  return network;
}

AppliedNetwork expect_network(Graph& graph, Run output) {
  std::optional<AppliedNetwork> network = match_network(graph, output);
  expect(network.has_value(), *graph.origin(output).node, "a network's layer was expected here");
  return std::move(*network);
}

AppliedNetwork expect_embedding(Graph& graph, Run output, long channels) {
  AppliedNetwork network = expect_network(graph, output);
  expect(network.layers[0].inputs() == 1, *network.input.node,
         "a layer, or one number for each slot, was expected here");
  expect(network.outputs() == channels, *network.output, "it has the wrong width");
  return network;
}

LayerNodes expect_linear_layer(Graph& graph, const Node& node) {
  const std::optional<LayerNodes> layer = match_dense(graph, node);
  expect(layer && layer->activation == Activation::none && layer->timestep == nullptr &&
             std::max(layer->inputs(), layer->outputs()) <= potential::max_embedding_width,
         node, "a linear layer was expected here");
  return *layer;
}

potential::Layer read_layer(Graph& graph, const LayerNodes& nodes) {
  graph.spend_values(sizeof(potential::Layer) / sizeof(double));
  potential::Layer layer;
  layer.inputs = static_cast<int>(nodes.inputs());
  layer.outputs = static_cast<int>(nodes.outputs());
  layer.activation = nodes.activation;
  layer.resnet = nodes.resnet;
  layer.weights = graph.values(*nodes.weights);
  if (nodes.bias != nullptr) layer.bias = graph.values(*nodes.bias);
  if (nodes.timestep != nullptr) layer.timestep = graph.values(*nodes.timestep);
  if (nodes.activation == Activation::silut) layer.threshold = nodes.threshold;
  return layer;
}

potential::Network read_network(Graph& graph, const Node& output) {
  potential::Network network;
  for (const LayerNodes& nodes : match_layers(graph, output)) {
    network.layers.push_back(read_layer(graph, nodes));
  }
  return network;
}

}  // namespace dptab::io::detail::pb
