#pragma once

// The sizes and choices that follow from a model's fields.

#include "potential/model/traits.hpp"

namespace dptab::potential::detail {

/// How many times a layer adds its input to its output: 0, 1, or 2 side by side.
inline int skip_copies(const Layer& layer) {
  if (!layer.resnet) return 0;
  return layer.outputs == layer.inputs ? 1 : layer.outputs == 2 * layer.inputs ? 2 : 0;
}

inline int output_width(const Network& network) {
  if (network.table) return network.table->channels;
  return network.layers.empty() ? 0 : network.layers.back().outputs;
}

/// The sum of `sel`.
int slots(const Descriptor& d);
/// The slots of the list that all descriptors of a model share.
int slots(const Model& model);
/// (blocks + 1): where each block of slots starts.
std::vector<int> first_slots(const Descriptor& d);
/// What a sum over the slots is divided by.
double divisor(const Descriptor& d);
/// Whether each type of centre has networks of its own.
bool embeds_by_centre(const Descriptor& d);
bool has_stored_tables(const Descriptor& d);
/// The width of the embedding networks.
int channels(const Descriptor& d);
/// The width of the type vector that follows the descriptor's own values.
int type_columns(const Descriptor& d);
/// As `type_columns`, but 0 for a model's last descriptor, whose type vector is among the `Extras`.
int inner_type_columns(const Model& model, const Descriptor& d);
/// How many values of type vectors the strip network takes, or the embedding after its first input.
int type_inputs(const Descriptor& d);
/// Whether a member of a hybrid takes the neighbours beyond its own cutoff for neighbours of no
/// weight, as in PyTorch, and not for padding.
inline bool shares_one_list(const Model& model) {
  return model.truncation == Truncation::nearest_overall || model.descriptors.size() == 1;
}
/// The columns of the fitting input that come from `functions` channels, without the type vector.
long feature_columns(const Descriptor& d, int functions);

/// The embedding for a centre's type and a block; for se_e3, for two blocks.
int network_index(const Descriptor& d, int types, int first, int second);
bool contains(const std::vector<TypePair>& pairs, int a, int b);
bool contains(const std::vector<int>& types, int type);

/// The network that gives the energy of a type, or -1 if that energy is a constant.
int fitting_index(const Model& model, int type);
/// What is added to the output of that network, the final bias included.
double energy_bias(const Model& model, int type);
double final_bias(const Model& model, int type);
/// The channels of all descriptors with an axis: the columns of a tensor model's Q.
int tensor_channels(const Model& model);
/// The outputs that each fitting net must have.
int fitting_outputs(const Model& model);

/// Whether davg or dstd differ between the slots of a block.
bool statistics_vary_within_a_block(const Descriptor& d, int types);

}  // namespace dptab::potential::detail
