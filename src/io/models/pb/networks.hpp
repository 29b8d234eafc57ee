#pragma once

// Networks, and the tables that compression puts in their place.

#include <dptab/potential/model.hpp>

#include "io/models/pb/graph.hpp"

namespace dptab::io::detail::pb {

/// A layer whose arrays are still in the graph.
struct LayerNodes {
  const Node* input = nullptr;
  const Node* weights = nullptr;
  const Node* bias = nullptr;      ///< or null
  const Node* timestep = nullptr;  ///< or null
  potential::Activation activation = potential::Activation::none;
  double threshold = 0;
  bool resnet = false;

  long inputs() const { return weights->shape[0]; }
  long outputs() const { return weights->shape[1]; }
};

/// A network of the graph, applied to some rows.
struct AppliedNetwork {
  const Node* output = nullptr;
  std::vector<LayerNodes> layers;
  Run input;  ///< of those rows

  long outputs() const { return layers.back().outputs(); }
  /// Whether both compute the same function from the same constants.
  bool shares_layers(const AppliedNetwork& other) const;
};

/// The longest chain of layers that computes the whole rows `output`, if any does.
std::optional<AppliedNetwork> match_network(Graph& graph, Run output);
/// The same, but refuses anything else.
AppliedNetwork expect_network(Graph& graph, Run output);
/// The same for a network from one number to `channels`.
AppliedNetwork expect_embedding(Graph& graph, Run output, long channels);

/// The one layer, without activation or skip, that computes `node`; refuses anything else.
LayerNodes expect_linear_layer(Graph& graph, const Node& node);

potential::Layer read_layer(Graph& graph, const LayerNodes& nodes);
/// Copies the network that ends in `output` out of the graph.
potential::Network read_network(Graph& graph, const Node& output);

/// The table of a `TabulateFusion` node, as the file has it.
potential::StoredTable read_table(Graph& graph, const Node& node);
/// Refits the rows of an se_e3 table that were fitted to the wrong step. False if there are none.
bool mend_se_e3_table(potential::StoredTable& table);

}  // namespace dptab::io::detail::pb
