// Renames and regroups modules as DeePMD-kit's own converter to .dp would. A default that is filled
// in here is that of DeePMD-kit's constructors, for a checkpoint whose input leaves the option out.

#include <cmath>
#include <dptab/io/model.hpp>

#include "io/models/torch/modules.hpp"

namespace dptab::io::detail {
namespace {

/// A class of frozen models, or a `type` of the training input, and its `type` in a description.
struct KindName {
  std::string_view stored;
  const char* described;
};

constexpr KindName kind_names[] = {{"EnergyModel", "standard"},
                                   {"DipoleModel", "standard"},
                                   {"PolarModel", "standard"},
                                   {"DOSModel", "standard"},
                                   {"PropertyModel", "standard"},
                                   {"DPZBLModel", "zbl"},
                                   {"LinearEnergyModel", "linear_ener"},
                                   {"SpinEnergyModel", "spin_ener"},
                                   {"DescrptSeA", "se_e2_a"},
                                   {"se_a", "se_e2_a"},
                                   {"DescrptSeR", "se_r"},
                                   {"se_e2_r", "se_r"},
                                   {"DescrptSeT", "se_e3"},
                                   {"se_at", "se_e3"},
                                   {"se_a_3be", "se_e3"},
                                   {"DescrptSeTTebd", "se_e3_tebd"},
                                   {"DescrptDPA1", "dpa1"},
                                   {"se_atten", "dpa1"},
                                   {"DescrptSeAttenV2", "se_atten_v2"},
                                   {"DescrptDPA2", "dpa2"},
                                   {"DescrptDPA3", "dpa3"},
                                   {"DescrptHybrid", "hybrid"},
                                   {"EnergyFittingNet", "ener"},
                                   {"DipoleFittingNet", "dipole"},
                                   {"PolarFittingNet", "polar"},
                                   {"DOSFittingNet", "dos"},
                                   {"PropertyFittingNet", "property"}};

/// Sets the module's `type`, and returns it.
std::string name_kind(Tree& module, const char* fallback) {
  std::string kind = module.value("@class", module.value("type", fallback));
  for (const KindName& name : kind_names) {
    if (kind == name.stored) kind = name.described;
  }
  module["type"] = kind;
  return kind;
}

void rename(Tree& module, const char* from, const char* to) {
  if (module.contains(from)) module[to] = take(module, from);
}

/// Moves a submodule's attributes into the module.
void absorb(Tree& module, const char* submodule) {
  Tree inner = take(module, submodule);
  for (auto& item : inner.items()) module[item.key()] = std::move(item.value());
}

void group_variables(Tree& module, std::initializer_list<const char*> names) {
  for (const char* name : names) module["@variables"][name] = take(module, name);
}

/// What a checkpoint's layers do not say about themselves.
struct LayerRule {
  std::string activation;
  bool ends_plain = false;  ///< the last layer has neither activation nor skip
};

LayerRule layer_rule(const Tree& owner, bool ends_plain) {
  constexpr std::size_t longest_name = 64;
  return {owner.value("activation_function", "tanh").substr(0, longest_name), ends_plain};
}

void describe_layer(Tree& layer, const std::string& activation, bool resnet) {
  rename(layer, "activate_name", "activation_function");
  layer.emplace("activation_function", activation);
  layer.emplace("resnet", resnet);
  rename(layer, "matrix", "w");
  rename(layer, "bias", "b");
  group_variables(layer, {"w", "b", "idt"});
  drop(layer, {"activate", "num_in", "num_out", "prec"});
}

Tree describe_network(Tree network, const LayerRule& rule) {
  Tree layers = as_list(take(network, "layers"));
  for (Tree& layer : layers) {
    const bool plain = rule.ends_plain && &layer == &layers.back();
    describe_layer(layer, plain ? "none" : rule.activation, !plain);
  }
  network["layers"] = std::move(layers);
  return network;
}

/// Turns the collection under the name `stored` or `described` into one under the latter, and
/// returns the number of its networks.
std::size_t describe_networks(Tree& owner, const char* stored, const char* described,
                              const LayerRule& rule) {
  rename(owner, stored, described);
  Tree& collection = owner[described];
  if (collection.is_null()) return 0;
  // The other names repeat this one.
  rename(collection, "networks", "_networks");
  drop(collection, {"_module_networks"});
  Tree& networks = collection["networks"] = as_list(take(collection, "_networks"));
  for (Tree& network : networks) network = describe_network(std::move(network), rule);
  return networks.size();
}

void describe_type_embedding(Tree& descriptor) {
  Tree& embedding = descriptor["type_embedding"];
  absorb(embedding, "embedding");
  embedding["embedding"] = describe_network(take(embedding, "embedding_net"), {"none"});
  drop(embedding, {"type_nums", "embed_dim", "bavg", "stddev", "seed", "prec"});
}

void describe_type_networks(Tree& descriptor) {
  if (descriptor["type"] != "se_atten_v2") descriptor.emplace("tebd_input_mode", "concat");
  descriptor.emplace("concat_output_tebd", true);
  describe_networks(descriptor, "filter_layers_strip", "embeddings_strip",
                    layer_rule(descriptor, false));
  describe_type_embedding(descriptor);
  drop(descriptor, {"tebd_dim_input", "embd_input_dim", "type_embd_data"});
}

void describe_attention_layers(Tree& stack) {
  Tree& layers = stack["attention_layers"] = as_list(take(stack, "attention_layers"));
  for (Tree& layer : layers) {
    for (const char* name : {"in_proj", "out_proj"})
      describe_layer(layer["attention_layer"][name], "none", false);
    Tree& norm = layer["attn_layer_norm"];
    rename(norm, "matrix", "w");
    rename(norm, "bias", "b");
    group_variables(norm, {"w", "b"});
    drop(norm, {"uni_init", "num_in", "prec"});
  }
}

void describe_attention(Tree& descriptor) {
  rename(descriptor, "smooth", "smooth_type_embedding");
  if (const Tree strip = take(descriptor, "stripped_type_embedding"); !strip.is_null()) {
    descriptor["tebd_input_mode"] = strip.get<bool>() ? "strip" : "concat";
  }
  descriptor.emplace("smooth_type_embedding", true);
  descriptor.emplace("type_one_side", false);
  descriptor.emplace("attn_layer", 2);
  if (descriptor["type"] == "se_atten_v2")
    drop(descriptor, {"tebd_input_mode", "smooth_type_embedding"});
  rename(descriptor, "attn_dim", "attn");
  rename(descriptor, "dpa1_attention", "attention_layers");
  describe_attention_layers(descriptor["attention_layers"]);
  drop(descriptor, {"is_sorted", "use_triton_infer", "se_conv_eligible"});
}

class Describer {
 public:
  explicit Describer(Tensors& tensors) : tensors_(tensors) {}

  bool compressed = false;

  Tree atomic_model(Tree model) {
    exclusions(model, "atom_excl", "atom_exclude_types", false);
    exclusions(model, "pair_excl", "pair_exclude_types", true);
    if (model.contains("models")) {
      describe_members(model, [&](Tree member) { return atomic_model(std::move(member)); });
    } else if (!model.contains("tab")) {
      model["descriptor"] = descriptor(take(model, "descriptor"));
      model["fitting"] = fitting(take(model, "fitting_net"));
    }
    group_variables(model, {"out_bias", "out_std"});
    // A descriptor that takes the charge and the spin is refused for what it is.
    drop(model, {"ntypes", "rcut", "sel", "bias_keys", "max_out_size", "n_out", "data_stat_protect",
                 "_observed_type", "add_chg_spin_ebd", "enable_eval_descriptor_hook",
                 "eval_descriptor_list", "enable_eval_fitting_last_layer_hook",
                 "eval_fitting_last_layer_list"});
    return model;
  }

 private:
  Tree descriptor(Tree module) {
    const std::string kind = name_kind(module, "");
    if (kind == "hybrid") {
      Tree& members = module["list"] = as_list(take(module, "descrpt_list"));
      for (Tree& member : members) member = descriptor(std::move(member));
      drop(module, {"numb_descrpt", "nlist_cut_idx", "sel_no_mixed_types", "_comment"});
      return module;
    }
    const bool attention = kind == "dpa1" || kind == "se_atten_v2";
    const bool by_neighbour = kind == "se_e2_a" || kind == "se_r";
    const bool has_type_vectors = attention || kind == "se_e3_tebd";
    if (!has_type_vectors && !by_neighbour && kind != "se_e3") return module;

    for (const char* block : {"sea", "seat", "se_atten", "se_ttebd"}) absorb(module, block);
    for (const char* flag : {"compress", "geo_compress", "tebd_compress"}) {
      compressed |= take(module, flag) == true;
    }
    if (module["sel"].is_number()) module["sel"] = Tree::array({module["sel"]});
    exclusions(module, "emask", "exclude_types", true);
    const std::size_t networks =
        describe_networks(module, "filter_layers", "embeddings", layer_rule(module, false));
    // PyTorch's se_r has one side whatever its input says.
    if (by_neighbour) module["type_one_side"] = networks == module["sel"].size();
    if (attention || kind == "se_e2_a") module.emplace("axis_neuron", 16);
    if (attention) describe_attention(module);
    if (kind == "se_e3_tebd") module.emplace("smooth", true);
    if (has_type_vectors) describe_type_networks(module);
    rename(module, "mean", "davg");
    rename(module, "stddev", "dstd");
    group_variables(module, {"davg", "dstd"});
    drop(module, {"filter_neuron", "sec", "split_sel", "nnei", "ndescrpt", "compress_info",
                  "compress_data", "table_config", "lower", "upper", "ntypes"});
    drop_bookkeeping(module);
    return module;
  }

  Tree fitting(Tree module) {
    const std::string kind = name_kind(module, "ener");
    if (kind != "ener" && kind != "dipole" && kind != "polar") return module;
    // A checkpoint may have the scale only as an option.
    if (kind == "polar" && module["scale"].is_object()) group_variables(module, {"scale"});
    if (kind == "polar") group_variables(module, {"constant_matrix"});
    exclusions(module, "emask", "exclude_types", false);
    const std::size_t nets =
        describe_networks(module, "filter_layers", "nets", layer_rule(module, true));
    module.emplace("mixed_types", nets == 1);
    module.emplace("numb_fparam", 0);
    module.emplace("numb_aparam", 0);
    // The misspelling is DeePMD-kit's. The energies themselves are in the biases.
    if (const Tree flags = take(module, "remove_vaccum_contribution"); flags.is_array()) {
      Tree& energies = module["atom_ener"] = Tree::array();
      for (const Tree& flag : flags) energies.push_back(flag.get<bool>() ? Tree(0) : Tree());
    }
    group_variables(module, {"bias_atom_e", "fparam_avg", "fparam_inv_std", "aparam_avg",
                             "aparam_inv_std", "case_embd", "default_fparam_tensor"});
    drop(module, {"md", "eval_return_middle_output"});
    drop_bookkeeping(module);
    return module;
  }

  static void drop_bookkeeping(Tree& module) {
    drop(module, {"seed", "prec", "stats", "_comment"});
    if (module.value("old_impl", Tree()) == false) module.erase("old_impl");
  }

  /// The mask is what the model computes with, and TorchScript may leave out the list.
  void exclusions(Tree& module, const char* mask_name, const char* list_name, bool pairs) {
    Tree holder = take(module, mask_name);
    if (holder.is_null()) return;
    const Json mask = Json::of(mask_name, take(holder, "type_mask"));
    const Extents shape = tensors_.shape(mask);
    constexpr std::int64_t most = (potential::max_types + 1) * (potential::max_types + 1);
    if (shape.size() != 1 || shape[0] > most ||
        ++masks_ > 4 * (potential::max_descriptors + potential::max_members)) {
      mask.fail("the model has too many types or descriptors, or a mask of shape ", to_text(shape));
    }
    const std::vector<double> kept = tensors_.values(mask);
    // A mask of pairs has one more row and column, for padding.
    const auto side = static_cast<std::size_t>(std::sqrt(kept.size()));
    Tree& list = module[list_name] = Tree::array();
    for (std::size_t index = 0; index < kept.size(); ++index) {
      if (kept[index] == 0)
        list.push_back(pairs ? Tree::array({index / side, index % side}) : Tree(index));
    }
  }

  Tensors& tensors_;
  int masks_ = 0;
};

}  // namespace

Tree describe_modules(Tree model, Tensors& tensors, bool& compressed) {
  Tree root = {{"model_def_script", {{"modifier", take(model, "modifier")}}}};
  if (!model.contains("_min_nbor_dist")) root["backend"] = "PyTorch";
  rename(model, "_min_nbor_dist", "min_nbor_dist");
  root["min_nbor_dist"] = take(model, "min_nbor_dist");
  if (const std::string kind = name_kind(model, "");
      kind == "standard" || kind == "zbl" || kind == "linear_ener") {
    if (!model.contains("atomic_model")) {
      throw Error("has no atomic_model; dptab reads PyTorch models from DeePMD-kit 3.0.0b0 on");
    }
    Describer describer(tensors);
    model["atomic_model"] = describer.atomic_model(take(model, "atomic_model"));
    absorb(model, "atomic_model");
    compressed = describer.compressed;
    // A frozen model's script can disagree with what it computes, so it is not consulted.
    drop(model, {"model_def_script", "precision_dict", "reverse_precision_dict",
                 "global_pt_float_precision", "global_pt_ener_float_precision", "_hessian_enabled",
                 "hess_fitting_def"});
  }
  root["model"] = std::move(model);
  return root;
}

}  // namespace dptab::io::detail
