#include "io/models/torch/torch_model.hpp"

#include <algorithm>
#include <dptab/io/model.hpp>

#include "io/models/dp/dp_model.hpp"
#include "io/models/torch/modules.hpp"
#include "util/text.hpp"

namespace dptab::io::detail {
namespace {

using dptab::detail::printable;

/// In an export, a variable holds its values as nested lists.
class NestedLists : public ArrayStore {
 public:
  Extents shape(const Json& variable) override { return variable["value"].extents(); }
  std::vector<double> values(const Json& variable) override { return variable["value"].numbers(); }
};

/// The back end pt-expt evaluates se_atten on a graph of neighbours, which has no empty slots. Ours
/// add nothing only if their row of the environment matrix is zero, and no softmax counts them.
void require_silent_padding(const potential::Model& model) {
  for (const potential::Member& member : model.members) require_silent_padding(member.model);
  for (const potential::Descriptor& descriptor : model.descriptors) {
    if (descriptor.kind != potential::DescriptorKind::se_atten &&
        descriptor.kind != potential::DescriptorKind::se_atten_v2)
      continue;
    const bool centred = std::any_of(descriptor.davg.begin(), descriptor.davg.end(),
                                     [](double mean) { return mean != 0; });
    if (!centred && (descriptor.attention.layers.empty() || !descriptor.smooth)) continue;
    throw Error(dptab::detail::concat(
        "dptab supports ", name_of(descriptor.kind),
        " from the back end pt-expt only with set_davg_zero and without smooth attention layers, "
        "since that back end leaves out the empty neighbour slots"));
  }
}

potential::Model read_export(Archive& archive, const std::string& folder, const std::string& name,
                             std::size_t file_bytes) {
  const auto read_json = [&](const char* entry) {
    return parse_description(name, archive.read(folder + entry, max_model_json_bytes));
  };
  NestedLists lists;
  potential::Model model = read_description(read_json("extra/model.json"), lists, file_bytes);
  if (archive.size(folder + "extra/metadata.json") > 0) {
    const Json input = read_json("extra/metadata.json")["lower_input_kind"];
    if (!input.is_null() && input.text() != "nlist") require_silent_padding(model);
  }
  model.origin = "PyTorch export";
  return model;
}

TorchModel read_pickled(Archive& archive, const std::string& folder, const std::string& name,
                        const std::string& head, std::size_t file_bytes) {
  if (archive.size(folder + "byteorder") > 0 &&
      archive.read(folder + "byteorder", 64) != "little") {
    throw Error("was saved on a big-endian machine, which dptab does not support");
  }
  if (archive.size(folder + "extra/data_modifier.pth") > 0) {
    throw Error("has a data modifier, but dptab does not support long-range corrections (DPLR)");
  }
  const std::string bytes = archive.read(folder + "data.pkl", max_model_json_bytes);
  const Pickle pickle(bytes);
  const PickleValue& root = pickle.root();
  const bool frozen = root.state != nullptr && root.items.empty();
  if (frozen && root.state->find("model_def_script") == nullptr &&
      root.state->find("backbone_model") == nullptr) {
    throw Error("is a PyTorch model of the class " + printable(root.text) +
                ", not one of DeePMD-kit's");
  }
  Checkpoint stored =
      frozen ? Checkpoint{TreeMaker(pickle).copy(root)} : read_checkpoint(pickle, head);

  Tensors tensors(archive, folder);
  bool compressed = false;
  const Json description =
      Json::of(name, describe_modules(std::move(stored.model), tensors, compressed));
  potential::Model model = read_description(description, tensors, file_bytes);
  if (stored.exportable) require_silent_padding(model);
  model.origin = frozen ? "frozen PyTorch model" : "PyTorch checkpoint";
  if (!stored.head.empty()) model.origin += ", head " + printable(stored.head);
  if (compressed) model.origin += ", compressed (its networks are used)";
  return {std::move(model), !stored.head.empty()};
}

}  // namespace

TorchModel read_torch(std::string_view bytes, const std::string& name, const std::string& head) {
  Archive archive(bytes);
  if (const auto folder = archive.folder_with("extra/model.json")) {
    return {read_export(archive, *folder, name, bytes.size())};
  }
  const auto folder = archive.folder_with("data.pkl");
  if (!folder) {
    throw Error(
        "is a zip archive, but not a DeePMD-kit model; if a model is packed in it, unpack it "
        "first");
  }
  try {
    return read_pickled(archive, *folder, name, head, bytes.size());
  } catch (const Tree::exception& error) {
    const std::string_view reason = error.what();
    throw Error("is not laid out like a model of DeePMD-kit 3.0 to 3.2: " +
                printable(reason.substr(reason.find(' ') + 1), 200));
  }
}

}  // namespace dptab::io::detail
