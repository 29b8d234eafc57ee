#pragma once

// The attention layers of se_atten, which update the embeddings of an atom's slots.

#include "io/models/pb/networks.hpp"

namespace dptab::io::detail::pb {

struct AttentionLayerNodes {
  LayerNodes query;
  LayerNodes key;
  LayerNodes value;
  LayerNodes output;
  const Node* norm_scale = nullptr;
  const Node* norm_shift = nullptr;
  double norm_epsilon = 0;
  double scaling = 1;
  const Node* diagonal_mask = nullptr;  ///< (slots, slots), or null
};

/// Layers whose arrays are still in the graph. The nodes hold a row for each slot of each atom.
struct AttentionNodes {
  std::vector<AttentionLayerNodes> layers;
  const Node* input = nullptr;  ///< the embeddings before the first layer
  /// One number for each slot: its gate if `smooth`, and otherwise 1 if it takes part and 0 if not.
  const Node* presence = nullptr;
  const Node* directions = nullptr;  ///< the angular components of the slots, or null without dotr
  bool smooth = false;
  double squared_floor = 0;
};

/// The layers, perhaps none, that end in `embeddings`, which is (atoms, slots, channels).
AttentionNodes match_attention(Graph& graph, const Node& embeddings, long slots, long channels);

potential::Attention read_attention(Graph& graph, const AttentionNodes& nodes);

}  // namespace dptab::io::detail::pb
