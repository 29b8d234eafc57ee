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
  bool from_pytorch = false;  ///< the back end of that name, and not pt-expt
  bool is_converted = false;  ///< the back end that made the model does not run this file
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

/// The number of types, which the type map need not tell. Refuses the fittings that dptab lacks.
int count_types(const Source& source, const Json& fitting);
potential::Fitting read_fitting(Source& source, const Json& json);

/// Takes what a dipole's or polarizability's fitting has in place of an energy's.
void read_tensor_fitting(Source& source, Fields& fields, Fields& variables,
                         potential::Fitting& fitting);
/// Makes a polarizability's shift from `out_bias` (types, 9); `json` is the fitting.
void finish_tensor(const Source& source, const Json& json, const std::vector<double>& out_bias,
                   potential::Model& model);
/// TensorFlow has no net for a type outside `sel_type`, and other formats forget that option.
void refuse_lost_selection(const Json& json, const potential::Model& model);
/// Restores the selection of types, and how TensorFlow indexes and applies the scale and the shift.
void restore_tensorflow_polarizability(const Json& root, potential::Model& model);

/// A standard model or a mixture; also a member of one.
potential::Model read_atomic_model(Source& source, const Json& json);
/// Whether `type` names a linear model, a ZBL model or a pair table.
bool is_mixture(const std::string& type);
/// Completes `model`, which has what all models have.
potential::Model read_mixture(Source& source, const Json& json, Fields& fields,
                              potential::Model model);

/// The value at `path` in the training input, or something that is no list if there is none.
Json training_option(const Json& root, std::initializer_list<const char*> path);
/// Throws if `model` shows that its conversion from TensorFlow lost a part of the energy.
void refuse_lost_biases(const Json& root, const potential::Model& model);
/// Throws if `model` is of a kind whose formulas depend on the version that made the graph.
void refuse_lost_formulas(const Json& root, const potential::Model& model);
/// Makes a model that was converted from TensorFlow give what the original gives.
void restore_tensorflow_rules(potential::Model& model, int types);

}  // namespace dptab::io::detail
