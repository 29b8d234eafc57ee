#pragma once

// What a graph gives for each atom, followed back to a model.

#include <dptab/potential/model.hpp>

#include "io/models/pb/graph.hpp"

namespace dptab::io::detail::pb {

/// A model with the graph's number of types and TensorFlow's lists of neighbours, and nothing else.
inline potential::Model empty_model(const Graph& graph) {
  potential::Model model;
  model.truncation = potential::Truncation::nearest_by_type;
  model.out_bias.assign(graph.types(), 0);
  return model;
}

/// A model of the energy: networks, a pair table, both, or a linear combination of such models.
potential::Model read_energies(Graph& graph);

/// A dipole or a polarizability. The graph gives it only for the atoms of the `selected` types,
/// which ascend.
potential::Model read_tensors(Graph& graph, potential::Property property,
                              const std::vector<int>& selected);

}  // namespace dptab::io::detail::pb
