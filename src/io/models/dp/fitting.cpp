#include <algorithm>

#include "io/models/dp/parts.hpp"

namespace dptab::io::detail {
namespace {

using potential::max_fitting_width;

potential::Property read_property(const Json& type) {
  if (type.text() == "ener") return potential::Property::energy;
  if (type.text() == "dipole") return potential::Property::dipole;
  if (type.text() == "polar") return potential::Property::polarizability;
  type.fail("the fitting ", type.shown(),
            " is not supported; dptab evaluates energies, dipoles and polarizabilities");
}

void refuse_features(Fields& fields, potential::Property property) {
  check_version(fields, property == potential::Property::polarizability ? 5 : 4);
  if (property == potential::Property::energy)
    fields.require_off("var_name", "\"energy\"", "properties other than the energy");
  fields.require_off("dim_out", "1", "several outputs for each atom");
  fields.require_off("use_aparam_as_mask", "false", "atom parameters as a mask");
  fields.require_off("tot_ener_zero", "false", "shifting the total energy to zero");
  fields.require_off("spin", "null", "spin models");
}

/// The energies in `atom_ener` are already in the biases; the list only tells which types lose
/// what their net gives in vacuum.
std::vector<int> read_vacuum_types(const Source& source, const Json& atom_ener, bool one_net) {
  const std::vector<Json> energies = atom_ener.items(potential::max_types);
  const auto is_null = [](const Json& energy) { return energy.is_null(); };
  // A list of nulls counts for TensorFlow, and types beyond the list's end count for the others.
  const bool unused = source.from_tensorflow
                          ? energies.empty()
                          : std::all_of(energies.begin(), energies.end(), is_null);
  std::vector<int> types;
  for (int type = 0; type < source.types && !unused; ++type) {
    const bool listed = type < static_cast<int>(energies.size());
    if (one_net || (listed ? !energies[type].is_null() : !source.from_tensorflow)) {
      types.push_back(type);
    }
  }
  return types;
}

/// A head of a multi-task model appends a constant vector to the input of the fitting net that the
/// heads share. That amounts to another bias in the first layer.
void fold_case_embedding(const Json& width, const std::vector<double>& vector,
                         potential::Layer& first) {
  const int kept = first.inputs - static_cast<int>(vector.size());
  if (kept < 1) width.fail("is ", width.shown(), ", but the net has ", first.inputs, " inputs");
  if (first.resnet && (first.outputs == first.inputs || first.outputs == 2 * first.inputs)) {
    width.fail("dptab does not support a case embedding that skips the first layer");
  }
  first.bias.resize(first.outputs);
  const std::size_t kept_weights = static_cast<std::size_t>(kept) * first.outputs;
  const double* weight = first.weights.data() + kept_weights;
  for (const double input : vector) {
    for (double& bias : first.bias) bias += input * *weight++;
  }
  first.weights.resize(kept_weights);
  first.inputs = kept;
  first.resnet = false;
}

void read_case_embedding(Source& source, const Json& width, const Json& variable,
                         potential::Fitting& fitting) {
  const int count = width.is_null() ? 0 : width.integer(0, max_fitting_width);
  if (count == 0) return;
  const std::vector<double> vector = source.arrays.read(variable, {count});
  for (potential::Network& net : fitting.nets) {
    if (!vector.empty() && !net.layers.empty()) fold_case_embedding(width, vector, net.layers[0]);
  }
}

void read_parameters(Source& source, Fields& fields, Fields& variables,
                     potential::Fitting& fitting) {
  const int fparams = fields.take("numb_fparam").integer(0, max_fitting_width);
  const int aparams = fields.take("numb_aparam").integer(0, max_fitting_width);
  const auto read = [&](const Json& variable, int count) {
    return count == 0 ? std::vector<double>() : source.arrays.read(variable, {count});
  };
  fitting.fparam_avg = read(variables.take("fparam_avg"), fparams);
  fitting.fparam_inv_std = read(variables.take("fparam_inv_std"), fparams);
  fitting.aparam_avg = read(variables.take("aparam_avg"), aparams);
  fitting.aparam_inv_std = read(variables.take("aparam_inv_std"), aparams);
  for (const Json& value : fields.take("default_fparam").items(max_fitting_width)) {
    if (fparams > 0) fitting.default_fparam.push_back(value.number());
  }
  // This repeats the list, and is what DeePMD-kit computes with.
  if (const Json tensor = variables.take("default_fparam_tensor"); !tensor.is_null()) {
    fitting.default_fparam = read(tensor, fparams);
  }
}

}  // namespace

int count_types(const Source& source, const Json& fitting) {
  const bool is_energy = read_property(fitting["type"]) == potential::Property::energy;
  const Json biases = fitting["@variables"]["bias_atom_e"];
  const Extents stored = source.arrays.shape(biases);
  const Extents shape = is_energy ? squeezed(stored) : stored;
  const std::int64_t types = shape.empty() ? 1 : shape[0];
  if (types < 1 || types > potential::max_types) {
    biases.fail("the number of types must be from 1 to ", potential::max_types, ", got ", types);
  }
  return static_cast<int>(types);
}

potential::Fitting read_fitting(Source& source, const Json& json) {
  Fields fields(json);
  potential::Fitting fitting;
  fitting.property = read_property(json["type"]);
  refuse_features(fields, fitting.property);
  const bool one_net = fields.take("mixed_types").flag();
  fitting.nets = read_networks(source, fields.take("nets"), one_net ? 0 : 1, max_fitting_width);
  fitting.exclude_types = read_types(source, fields.take("exclude_types"));
  fitting.vacuum_types = read_vacuum_types(source, fields.take("atom_ener"), one_net);

  Fields variables(fields.take("@variables"));
  if (fitting.property == potential::Property::energy) {
    fitting.bias_atom_e = source.arrays.read(variables.take("bias_atom_e"), {source.types, 1});
  } else {
    read_tensor_fitting(source, fields, variables, fitting);
  }
  read_parameters(source, fields, variables, fitting);
  read_case_embedding(source, fields.take("dim_case_embd"), variables.take("case_embd"), fitting);
  variables.refuse_others();

  // These record how the arrays came about, or repeat what is stored elsewhere.
  fields.ignore({"type", "ntypes", "dim_descrpt", "neuron", "resnet_dt", "rcond",
                 "activation_function", "precision", "trainable", "layer_name", "type_map"});
  fields.refuse_others();
  return fitting;
}

}  // namespace dptab::io::detail
