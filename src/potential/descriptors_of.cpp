#include <dptab/core/error.hpp>
#include <dptab/potential/potential.hpp>

#include "potential/members.hpp"
#include "potential/model/shapes.hpp"

namespace dptab::potential {
namespace {

int input_columns(const Model& model) {
  long columns = 0;
  for (const Descriptor& d : model.descriptors)
    columns += detail::feature_columns(d, detail::channels(d)) + detail::type_columns(d);
  return static_cast<int>(columns);
}

}  // namespace

int descriptor_columns(const Model& model) {
  if (model.descriptors.empty()) return 0;
  return input_columns(model) -
         (model.fitting.owns_type_vector ? detail::type_columns(model.descriptors.back()) : 0);
}

bool detail::gives_descriptors(const Potential& potential) {
  const Model& model = potential.model();
  return potential.options().exact && !model.descriptors.empty() &&
         model.atom_exclude_types.empty() && model.fitting.exclude_types.empty();
}

Potential descriptors_of(const Potential& potential) {
  const Model& whole = potential.model();
  if (whole.descriptors.empty()) {
    dptab::detail::fail("descriptors", "a ", whole.members.empty() ? "pair table" : "linear model",
                        " has none of its own");
  }
  Model model;
  model.type_map = whole.type_map;
  model.has_type_names = whole.has_type_names;
  model.truncation = whole.truncation;
  model.pair_exclude_types = whole.pair_exclude_types;
  model.descriptors = whole.descriptors;
  model.out_bias = model.fitting.bias_atom_e = std::vector<double>(model.types());
  model.fitting.owns_type_vector = whole.fitting.owns_type_vector;
  const auto zeros = [](int inputs) {
    return Layer{inputs, 1, Activation::none, false, std::vector<double>(inputs), {0}, {}};
  };
  model.fitting.nets = {Network{{zeros(input_columns(model)), zeros(1)}}};
  Options options;
  options.exact = true;
  options.chunk_atoms = potential.options().chunk_atoms;
  return Potential(std::move(model), options);
}

}  // namespace dptab::potential
