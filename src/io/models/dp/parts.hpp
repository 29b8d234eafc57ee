#pragma once

// The pieces of `read_description`.

#include <dptab/io/model.hpp>

#include "io/models/dp/arrays.hpp"

namespace dptab::io::detail {

using dptab::detail::Fields;

/// What every part of a description is read with.
struct Source {
  ModelArrays arrays;
  bool from_tensorflow = false;
  int types = 0;
  int names = 0;  ///< in the type map, which may be more than the model has types
};

/// Takes `@class` and `@version`, and refuses a version after `newest`.
void check_version(Fields& fields, int newest);

potential::Layer read_layer(Source& source, const Json& json, int max_width);
/// A network whose weights are all null has no layers.
potential::Network read_network(Source& source, const Json& json, int max_width);
/// A collection of types^`axes` networks.
std::vector<potential::Network> read_networks(Source& source, const Json& json, int axes,
                                              int max_width);

/// These two leave out the types that exist only as names.
std::vector<int> read_types(const Source& source, const Json& json);
std::vector<potential::TypePair> read_type_pairs(const Source& source, const Json& json);

/// Takes what only se_atten, se_atten_v2 and se_e3_tebd have, by PyTorch's rules.
void read_type_networks(Source& source, Fields& fields, potential::Descriptor& descriptor);

std::vector<potential::Descriptor> read_descriptors(Source& source, const Json& json);

/// The number of types, which the type map need not tell. Refuses other fittings than the energy's.
int count_types(const Source& source, const Json& fitting);
potential::Fitting read_fitting(Source& source, const Json& json);

/// Throws if `model` shows that its conversion from TensorFlow lost a part of the energy.
void refuse_lost_biases(const Json& root, const potential::Model& model);
/// Throws if `model` is of a kind whose formulas depend on the version that made the graph.
void refuse_lost_formulas(const Json& root, const potential::Model& model);
/// Makes a model that was converted from TensorFlow give what the original gives.
void restore_tensorflow_rules(potential::Model& model, int types);

}  // namespace dptab::io::detail
