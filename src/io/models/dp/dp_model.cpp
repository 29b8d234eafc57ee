#include "io/models/dp/dp_model.hpp"

#include "io/models/dp/parts.hpp"
#include "util/text.hpp"

namespace dptab::io::detail {
namespace {

/// In a .dp file, a variable is the path of a dataset.
class Datasets : public ArrayStore {
 public:
  explicit Datasets(Group root) : root_(std::move(root)) {}

  Extents shape(const Json& variable) override { return root_.describe(name(variable)).shape; }
  std::vector<double> values(const Json& variable) override {
    return root_.read(name(variable)).values;
  }

 private:
  static std::string name(const Json& variable) {
    const std::string path = variable.text();
    if (path.size() < 2 || path.rfind('/') != 0 || dptab::detail::printable(path) != path) {
      variable.fail("must name a dataset of the root group, got ", variable.shown());
    }
    return path.substr(1);
  }

  Group root_;
};

/// DeePMD-kit sizes this array by the type map, however many types there are.
std::vector<double> read_out_bias(Source& source, const Json& variable, int width) {
  const bool by_name = squeezed(source.arrays.shape(variable)) == squeezed({source.names, width});
  std::vector<double> biases =
      source.arrays.read(variable, {1, by_name ? source.names : source.types, width});
  biases.resize(static_cast<std::size_t>(source.types) * width);
  return biases;
}

/// A description leaves these parts of a model out without a word; only the training input tells.
void refuse_dropped_terms(const Json& script, const Json& model) {
  if (!script.is_object()) return;
  Fields fields(script);
  if (const Json table = fields.take("use_srtab");
      !table.is_null() && !model["type"].equals("\"zbl\""))
    table.fail("the conversion has lost this pair table (ZBL); give the original .pb file");
  fields.require_off("modifier", "null", "long-range corrections (DPLR)");
  fields.require_off("spin", "null", "spin models");
}

/// The distance is a plain number or an array, and -1 if it is unknown.
void read_closest_pair(Source& source, const Json& distance, potential::Model& model) {
  if (distance.is_null()) return;
  for (const double value :
       distance.is_number() ? distance.numbers() : source.arrays.read(distance, {})) {
    if (value > 0) model.min_nbor_dist = value;
  }
}

potential::Model read_root(Source source, const Json& json) {
  Fields fields(json);
  refuse_dropped_terms(fields.take("model_def_script"), json["model"]);
  potential::Model model = read_atomic_model(source, fields.take("model"));

  read_closest_pair(source, fields.take("min_nbor_dist"), model);
  if (const Json stored = fields.take("@variables"); !stored.is_null()) {
    Fields variables(stored);
    read_closest_pair(source, variables.take("min_nbor_dist"), model);
    variables.ignore({"current_step"});
    variables.refuse_others();
  }
  fields.ignore({"software", "version", "time", "backend", "pt_version", "tf_version",
                 "jax_version", "shared_links", "full_validation"});
  fields.refuse_others();
  return model;
}

/// Unlike PyTorch, pt-expt and JAX close the gaps of excluded neighbours before a member with fewer
/// slots takes its share of the list.
void refuse_closed_gaps(const Json& json, const potential::Model& model) {
  if (model.pair_exclude_types.empty() || model.sel().size() != 1) return;
  const auto has_fewer = [&](const std::vector<int>& sel) {
    return sel.size() == 1 && sel != model.sel();
  };
  bool differ = false;
  for (const potential::Descriptor& d : model.descriptors) differ = differ || has_fewer(d.sel);
  for (const potential::Member& m : model.members) differ = differ || has_fewer(m.model.sel());
  if (differ) {
    json["pair_exclude_types"].fail(
        "dptab supports this for members that differ in sel only from the PyTorch back end");
  }
}

bool is_from_tensorflow(const Json& root) { return root["backend"].equals("\"TensorFlow\""); }

}  // namespace

potential::Model read_atomic_model(Source& source, const Json& json) {
  Fields fields(json);
  const Json type = fields.take("type");
  const bool standard = type.text() == "standard";
  if (!standard && !is_mixture(type.text())) {
    type.fail("the model ", type.shown(),
              " is not supported; dptab evaluates standard, ZBL and linear models, without spin");
  }
  check_version(fields, standard ? 2 : 3);
  fields.require_off("spin", "null", "spin models");

  potential::Model model;
  for (const Json& name : fields.take("type_map").items(potential::max_types)) {
    model.type_map.push_back(name.text());
  }
  source.names = static_cast<int>(model.type_map.size());
  source.types = standard ? count_types(source, json["fitting"]) : source.names;
  model.atom_exclude_types = read_types(source, fields.take("atom_exclude_types"));
  model.pair_exclude_types = read_type_pairs(source, fields.take("pair_exclude_types"));
  if (standard) {
    model.descriptors = read_descriptors(source, fields.take("descriptor"));
    model.fitting = read_fitting(source, fields.take("fitting"));
  }

  Fields variables(fields.take("@variables"));
  model.out_bias =
      read_out_bias(source, variables.take("out_bias"), std::max(model.tensor_size(), 1));
  if (model.tensor_size() > 0) {
    finish_tensor(source, json["fitting"], model.out_bias, model);
    model.out_bias.assign(source.types, 0);
  }
  variables.ignore({"out_std"});
  variables.refuse_others();
  if (!standard) model = read_mixture(source, json, fields, std::move(model));
  // Training has already put these into the biases.
  fields.ignore({"rcond", "preset_out_bias"});
  fields.refuse_others();
  return model;
}

Json parse_description(const std::string& name, std::string_view text) {
  if (text.size() > max_model_json_bytes) {
    throw Error(dptab::detail::concat(name, ": the JSON has ", text.size(), " bytes; the limit is ",
                                      max_model_json_bytes));
  }
  return Json::parse(name, text, max_model_json_depth);
}

potential::Model read_description(const Json& root, ArrayStore& store, std::size_t file_bytes) {
  const bool from_tensorflow = is_from_tensorflow(root);
  // The first pass finds what is unsupported or absurd before any array is read.
  const auto source = [&](bool shapes_only) -> Source {
    return {ModelArrays(store, file_bytes, shapes_only), from_tensorflow,
            root["backend"].equals("\"PyTorch\""), !root["pt_version"].is_null()};
  };
  read_root(source(true), root);
  potential::Model model = read_root(source(false), root);
  if (!from_tensorflow && !root["backend"].equals("\"PyTorch\""))
    refuse_closed_gaps(root["model"], model);
  if (!from_tensorflow && model.tensor_size() > 0)
    refuse_lost_selection(root["model"]["fitting"], model);
  if (from_tensorflow) {
    if (!root["model"]["type"].equals("\"standard\""))
      root["backend"].fail("converts only standard models; give the original .pb file");
    if (model.property() != potential::Property::dipole) refuse_lost_biases(root, model);
    if (model.property() == potential::Property::polarizability)
      restore_tensorflow_polarizability(root, model);
    refuse_lost_formulas(root, model);
    restore_tensorflow_rules(model, static_cast<int>(model.out_bias.size()));
  }
  return model;
}

potential::Model read_dp(const File& file, std::size_t file_bytes) {
  const Group group = file.group();
  if (!group.has_attribute("json")) {
    throw Error(
        file.path() +
        ": not a DeePMD-kit model, or its conversion failed: the root has no attribute json");
  }
  const Json root = parse_description(file.path(), group.text("json"));
  Datasets datasets(group);
  potential::Model model = read_description(root, datasets, file_bytes);
  model.origin = is_from_tensorflow(root) ? ".dp file, converted from TensorFlow" : ".dp file";
  return model;
}

}  // namespace dptab::io::detail
