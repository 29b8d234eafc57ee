// Copies the type and strip networks of a descriptor out of the graph.

#include "io/models/pb/descriptors.hpp"

namespace dptab::io::detail::pb {
namespace {

using potential::Descriptor;

/// Makes a network give `number` more in each channel.
void add_to_outputs(Graph& graph, potential::Network& network, double number) {
  const int width = network.layers.back().outputs;
  graph.spend_values(long{width} * width);
  potential::Layer& layer = network.layers.emplace_back();
  layer.inputs = layer.outputs = width;
  layer.weights.resize(static_cast<std::size_t>(width) * width);
  for (long i = 0; i < width; ++i) layer.weights[i * width + i] = 1;
  layer.bias.assign(width, number);
}

/// Compression keeps only the results of the strip network. Pairs that never occur get zeros.
void read_strip_values(Graph& graph, const TracedByType& by_type, Descriptor& descriptor) {
  const long types = graph.types(), channels = by_type.begin()->second.channels;
  const long neighbors = descriptor.smooth ? types : types + 1;
  graph.spend_values(types * neighbors * channels);
  descriptor.strip_values.resize(types * neighbors * channels);
  for (const auto& [centre, traced] : by_type) {
    for (const auto& [neighbor, row] : traced.type_inputs->strips) {
      for (long channel = 0; channel < channels; ++channel) {
        descriptor.strip_values[(centre * neighbors + neighbor) * channels + channel] =
            graph.value(row[channel]);
      }
    }
  }
}

void read_strip(Graph& graph, const TracedByType& by_type, Descriptor& descriptor) {
  const TypeInputs& any = *by_type.begin()->second.type_inputs;
  const Node& strip = *any.strips.begin()->second.node;
  for (const auto& [centre, traced] : by_type) {
    for (const auto& [neighbor, row] : traced.type_inputs->strips) {
      expect(row.node == &strip, *row.node, "the pairs of types do not share a strip network");
    }
  }
  if (strip.known) {
    expect(any.mode == TypeMode::strip, strip, "a strip network was expected here");
    return read_strip_values(graph, by_type, descriptor);
  }
  descriptor.strip = read_network(graph, strip);
  if (any.mode == TypeMode::swapped_strip) {
    add_to_outputs(graph, descriptor.embeddings[0], 1);
    add_to_outputs(graph, descriptor.strip, -1);
  }
}

}  // namespace

potential::Network read_type_network(Graph& graph, const Node& vectors) {
  const int types = graph.types();
  const AppliedNetwork applied = expect_network(graph, {&vectors, 0, vectors.size});
  expect(vectors.size == types * applied.outputs(), vectors, "it is not a vector for each type");
  const auto width = static_cast<int>(applied.layers[0].inputs());
  const std::vector<double> inputs = graph.values(applied.input);
  bool one_hot = width == types;
  for (int i = 0; one_hot && i < types * types; ++i) {
    one_hot = inputs[i] == (i / types == i % types ? 1 : 0);
  }
  potential::Network network = read_network(graph, vectors);
  // With use_econf_tebd the input is the electron configuration, which a first layer looks up.
  if (!one_hot) {
    network.layers.insert(network.layers.begin(),
                          {types, width, potential::Activation::none, false, inputs, {}, {}});
  }
  return network;
}

void read_type_inputs(Graph& graph, const TracedByType& by_type, Descriptor& descriptor) {
  const TracedDescriptor& first = by_type.begin()->second;
  const TypeInputs& any = *first.type_inputs;
  std::vector<double> excluded_row(graph.types());
  for (const auto& [centre, traced] : by_type) {
    const TypeInputs& own = *traced.type_inputs;
    expect(own.mode == any.mode && own.vectors == any.vectors && own.one_sided == any.one_sided &&
               own.gate_radius == any.gate_radius &&
               traced.attention.input == first.attention.input &&
               traced.moments.node == first.moments.node,
           *traced.environment, "its descriptor differs between types");
    excluded_row[centre] = traced.masked_row;
  }
  descriptor.type_one_side = any.one_sided;
  descriptor.gate_radius = any.gate_radius;
  descriptor.smooth = any.gate_radius.has_value();
  if (excluded_row != std::vector<double>(graph.types())) descriptor.excluded_row = excluded_row;
  if (descriptor.kind == potential::DescriptorKind::se_a_ebd && any.mode == TypeMode::concat) {
    descriptor.padding_type = potential::PaddingType::block;
  }
  if (any.mode != TypeMode::concat) read_strip(graph, by_type, descriptor);
  descriptor.attention = read_attention(graph, first.attention);
  if (any.vectors != nullptr) {
    descriptor.type_embedding = read_type_network(graph, *any.vectors);
  } else {
    const std::vector<double> zeros(graph.types());
    descriptor.type_embedding.layers = {
        {graph.types(), 1, potential::Activation::none, false, zeros, {}, {}}};
  }
}

}  // namespace dptab::io::detail::pb
