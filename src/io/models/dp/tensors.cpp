// What the description of a dipole or polarizability model has beyond that of an energy model.

#include <algorithm>

#include "io/models/dp/parts.hpp"
#include "potential/model/shapes.hpp"

namespace dptab::io::detail {
namespace {

using potential::Property;
using potential::detail::contains;

/// A checkpoint has no array, but the training input's number or list.
std::vector<double> read_scale(Source& source, const Json& array, const Json& option) {
  if (!array.is_null()) return source.arrays.read(array, {source.types});
  if (option.is_list()) return option.numbers();
  std::vector<double> same(source.types, option.is_null() ? 1 : option.number());
  return same;
}

bool flag_or_true(const Json& flag) { return flag.is_null() || flag.flag(); }

}  // namespace

void read_tensor_fitting(Source& source, Fields& fields, Fields& variables,
                         potential::Fitting& fitting) {
  potential::TensorFitting& tensor = fitting.tensor;
  const Json biases = variables.take("bias_atom_e");
  // TensorFlow has no such bias, and its converter writes zeros, not always enough of them.
  if (!source.from_tensorflow)
    tensor.output_bias = source.arrays.read(biases, source.arrays.shape(biases));
  fitting.bias_atom_e.assign(source.types, 0);
  // The nets' width tells the first two, and the others say which derivatives DeePMD-kit takes.
  fields.ignore(
      {"var_name", "embedding_width", "fit_diag", "r_differentiable", "c_differentiable"});
  if (fitting.property == Property::dipole) return;

  tensor.scale = read_scale(source, variables.take("scale"), fields.take("scale"));
  const bool shifts = flag_or_true(fields.take("shift_diag"));
  const Json constants = variables.take("constant_matrix");
  tensor.shift.assign(source.types, 0);
  if (!constants.is_null() && !source.from_pytorch && (shifts || source.from_tensorflow))
    tensor.shift = source.arrays.read(constants, {source.types});
}

void finish_tensor(const Source& source, const Json& json, const std::vector<double>& out_bias,
                   potential::Model& model) {
  potential::Fitting& fitting = model.fitting;
  potential::TensorFitting& tensor = fitting.tensor;
  const std::size_t types = source.types;
  if (out_bias.size() != 9 * types || tensor.scale.size() != types) return;
  const bool shifts = flag_or_true(json["shift_diag"]);
  for (std::size_t t = 0; t < types; ++t) {
    const double* bias = &out_bias[9 * t];
    if (shifts) tensor.shift[t] += (bias[0] + bias[4] + bias[8]) / 3;
    if (source.from_tensorflow) continue;
    tensor.shift[t] *= tensor.scale[t];
    // A type that only the fitting excludes keeps its shift.
    const auto type = static_cast<int>(t);
    if (tensor.shift[t] == 0 || contains(model.atom_exclude_types, type) ||
        !contains(fitting.exclude_types, type))
      continue;
    std::vector<int>& excluded = fitting.exclude_types;
    excluded.erase(std::remove(excluded.begin(), excluded.end(), type), excluded.end());
    tensor.scale[t] = 0;
  }
}

void refuse_lost_selection(const Json& json, const potential::Model& model) {
  const std::vector<potential::Network>& nets = model.fitting.nets;
  for (int type = 0; nets.size() > 1 && type < static_cast<int>(nets.size()); ++type) {
    if (nets[type].layers.empty() && potential::detail::fitting_index(model, type) >= 0) {
      json.fail("type ", type,
                " has no net, as when a conversion from TensorFlow has lost sel_type; give the "
                "original .pb file");
    }
  }
}

void restore_tensorflow_polarizability(const Json& root, potential::Model& model) {
  const Json sel_type = training_option(root, {"fitting_net", "sel_type"});
  potential::Fitting& fitting = model.fitting;
  const int types = static_cast<int>(model.out_bias.size());
  const bool one_net = static_cast<int>(fitting.nets.size()) < types;
  std::vector<int> listed;
  for (const Json& type : sel_type.is_list() ? sel_type.items(types) : std::vector<Json>())
    listed.push_back(type.integer(0, types - 1));
  if (sel_type.is_number()) listed = {sel_type.integer(0, types - 1)};

  const potential::TensorFitting stored = fitting.tensor;
  if (static_cast<int>(stored.scale.size()) != types) return;  // which `validate` refuses
  const bool full =
      potential::detail::fitting_outputs(model) > potential::detail::tensor_channels(model);
  fitting.exclude_types.clear();
  for (int type = 0, position = 0; type < types; ++type) {
    // The converter forgets `sel_type`.
    if (one_net ? !listed.empty() && !contains(listed, type) : fitting.nets[type].layers.empty()) {
      fitting.exclude_types.push_back(type);
      continue;
    }
    const int index = one_net ? type : position++;
    fitting.tensor.scale[type] = stored.scale[index] * (full ? 2 : 1);
    fitting.tensor.shift[type] = stored.shift[index];
  }
}

}  // namespace dptab::io::detail
