// DeePMD-kit's converter describes a TensorFlow model in the terms of its other back ends, whose
// rules differ. Read as it stands, such a file is wrong by up to hundreds of eV.

#include <algorithm>

#include "io/models/dp/parts.hpp"
#include "io/models/tensorflow_rules.hpp"

namespace dptab::io::detail {
namespace {

/// TensorFlow's fitting nets have a skip and a timestep only between equal hidden layers. The
/// converter gives every hidden layer both, and fills the timesteps that it lacks at random.
void drop_invented_skips(potential::Network& net) {
  for (std::size_t index = 0; index < net.layers.size(); ++index) {
    potential::Layer& layer = net.layers[index];
    if (index > 0 && layer.inputs == layer.outputs) continue;
    layer.resnet = false;
    layer.timestep.clear();
  }
}

/// In TensorFlow's embedding nets, a timestep comes only with a skip.
void drop_unused_timesteps(potential::Network& net) {
  for (potential::Layer& layer : net.layers) {
    if (layer.outputs != layer.inputs && layer.outputs != 2 * layer.inputs) layer.timestep.clear();
  }
}

void restore_se_atten(potential::Descriptor& descriptor) {
  descriptor.padding_type = potential::PaddingType::none;
  drop_unused_timesteps(descriptor.type_embedding);
  drop_unused_timesteps(descriptor.strip);
  descriptor.attention.normalize = true;
  descriptor.attention.length_floor = 1e-6;
  for (potential::AttentionLayer& layer : descriptor.attention.layers) layer.scaling = 1;
}

bool all_zero(const std::vector<double>& values) {
  return std::all_of(values.begin(), values.end(), [](double value) { return value == 0; });
}

/// Every input of DeePMD-kit 3 has this option.
bool is_from_version_3(const Json& root) {
  return training_option(root, {"pair_exclude_types"}).is_list();
}

}  // namespace

Json training_option(const Json& root, std::initializer_list<const char*> path) {
  Json value = root["model_def_script"];
  for (const char* key : path) {
    if (!value.is_object()) return root;
    value = value[key];
  }
  return value;
}

void refuse_lost_formulas(const Json& root, const potential::Model& model) {
  const auto has_option = [&](const char* key) {
    const Json value = training_option(root, {"descriptor", key});
    return value.equals("true") || value.equals("false");
  };
  for (const potential::Descriptor& descriptor : model.descriptors) {
    if (descriptor.type_embedding.layers.empty()) continue;
    // The versions differ in the gate, in exclusions from the attention, and 2.2.3 in strip mode.
    const bool old_exclusions = !descriptor.attention.layers.empty() &&
                                !descriptor.exclude_types.empty() && !is_from_version_3(root);
    const bool old_strip = !descriptor.strip.layers.empty() && !is_from_version_3(root) &&
                           has_option("stripped_type_embedding") &&
                           !has_option("smooth_type_embdding") &&
                           !has_option("smooth_type_embedding");
    if (descriptor.smooth || old_exclusions || old_strip) {
      root["model"]["descriptor"].fail("this ", name_of(descriptor.kind),
                                       " of TensorFlow has rules that a .dp file loses; give the "
                                       "original .pb file");
    }
  }
}

void refuse_lost_biases(const Json& root, const potential::Model& model) {
  const bool no_biases = all_zero(model.fitting.bias_atom_e);
  std::size_t given_zeros = 0;
  for (const Json& energy : root["model"]["fitting"]["atom_ener"].items(potential::max_types)) {
    if (energy.is_null()) continue;
    if (energy.number() == 0) {
      ++given_zeros;
    } else if (no_biases) {
      // Graphs from before DeePMD-kit 2.2 hold these in constants that the converter passes over.
      energy.fail(
          "the conversion has lost this energy from the biases; give the original .pb file");
    }
  }
  // The converter from .pb resets out_bias, where the other back ends keep the energy of each type.
  if (!all_zero(model.out_bias)) return;
  // Only the PyTorch back end fills this in.
  const Json observed = training_option(root, {"info", "observed_type"});
  if (observed.is_list() && !observed.equals("[]")) {
    root["backend"].fail(
        "this PyTorch model was converted by way of a .pb file, which loses its energy biases; "
        "give the original .pth or .pb file");
  }
  // The TensorFlow training of DeePMD-kit 3 fills bias_atom_e.
  if (is_from_version_3(root) && model.tensor_size() == 0 && no_biases &&
      given_zeros < model.out_bias.size()) {
    root["backend"].fail(
        "all energy biases are zero, as when a model of another back end was converted by way of "
        "a .pb file; give the original .pth or .pb file");
  }
}

void restore_tensorflow_rules(potential::Model& model, int types) {
  model.truncation = potential::Truncation::nearest_by_type;
  model.fitting.vacuum_keeps_type_vector = true;
  for (potential::Network& net : model.fitting.nets) drop_invented_skips(net);
  for (potential::Descriptor& descriptor : model.descriptors) {
    descriptor.float32_switch = true;
    for (potential::Network& net : descriptor.embeddings) drop_unused_timesteps(net);
    if (descriptor.kind == potential::DescriptorKind::se_atten) restore_se_atten(descriptor);
    zero_excluded_blocks(descriptor, types);
  }
}

}  // namespace dptab::io::detail
