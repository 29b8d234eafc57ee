#include "potential/step/fitting_input.hpp"

#include "potential/dense/jet.hpp"
#include "potential/model/shapes.hpp"
#include "potential/step/extras.hpp"
#include "potential/tables/type_vectors.hpp"

namespace dptab::potential::detail {
namespace {

/// The input for a descriptor of zeros, in a model without parameters.
std::vector<double> vacuum_input(const Model& model, int type) {
  std::vector<double> input(model.fitting.nets[fitting_index(model, type)].layers[0].inputs);
  const Descriptor& last = model.descriptors.back();
  if (const long width = type_columns(last); width > 0 && model.fitting.vacuum_keeps_type_vector) {
    const std::vector<double> vectors = type_vectors(last, model.types());
    std::copy_n(vectors.begin() + type * width, width, input.end() - extra_columns(model));
  }
  return input;
}

}  // namespace

int extra_columns(const Model& model) {
  return type_columns(model.descriptors.back()) + model.fparams() + model.aparams();
}

Extras upload_extras(const Model& model, Uploader& uploader) {
  if (model.descriptors.empty()) return {};
  const Fitting& f = model.fitting;
  const auto both = [](std::vector<double> first, const std::vector<double>& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
  };
  const Descriptor& last = model.descriptors.back();
  return {type_columns(last),
          model.fparams(),
          model.aparams(),
          type_columns(last) > 0
              ? uploader.put("dptab::extras::type_vectors", type_vectors(last, model.types()))
              : nullptr,
          uploader.put("dptab::extras::avg", both(f.fparam_avg, f.aparam_avg)),
          uploader.put("dptab::extras::inv_std", both(f.fparam_inv_std, f.aparam_inv_std)),
          uploader.put("dptab::extras::default_fparam", f.default_fparam),
          nullptr};
}

bool vacuum_varies(const Model& model) {
  return !model.fitting.vacuum_types.empty() && model.fparams() + model.aparams() > 0;
}

std::vector<double> energy_constants(const Model& model) {
  std::vector<double> constants;
  for (int type = 0; type < model.types(); ++type) {
    constants.push_back(energy_bias(model, type));
    const int net = fitting_index(model, type);
    if (net >= 0 && contains(model.fitting.vacuum_types, type) && !vacuum_varies(model))
      constants.back() -= values_at(model.fitting.nets[net], vacuum_input(model, type))[0];
  }
  return constants;
}

}  // namespace dptab::potential::detail
