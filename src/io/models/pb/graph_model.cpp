#include "io/models/pb/graph_model.hpp"

#include <cmath>
#include <dptab/core/error.hpp>
#include <set>

#include "io/models/pb/kinds.hpp"
#include "io/models/pb/outputs.hpp"
#include "util/text.hpp"

namespace dptab::io::detail {
namespace {

using potential::Property;

constexpr std::size_t max_name_bytes = 1 << 16;

const pb::NodeDef& find_energies(const pb::GraphDef& file) {
  // The second names are those of DeePMD-kit 0.12.
  const pb::NodeDef* energies = file.find({"o_atom_energy", "atom_energy_test"});
  if (energies == nullptr) {
    throw Error(
        "the TensorFlow graph has no node \"o_atom_energy\": it is cut short, or is not a frozen "
        "DeePMD-kit model with a single energy head");
  }
  // A file that ends between two nodes is still valid protobuf, and the virial comes last.
  if (file.find({"o_virial", "virial_test"}) == nullptr) {
    pb::refuse_damaged("node \"o_virial\" is missing");
  }
  return *energies;
}

const pb::NodeDef& find_tensors(const pb::GraphDef& file, std::string_view type) {
  const std::string name = "o_" + std::string(type);
  const pb::NodeDef* tensors = file.find({name});
  if (tensors == nullptr) pb::refuse_damaged("node \"" + name + "\" is missing");
  return *tensors;
}

/// The types whose atoms have a tensor, in ascending order.
std::vector<int> selected_types(const pb::GraphDef& file, int types) {
  const pb::NodeDef* list = file.find({"model_attr/sel_type"});
  if (list == nullptr) pb::refuse_damaged("node \"model_attr/sel_type\" is missing");
  const pb::Tensor tensor = list->tensor();
  const long count = tensor.shape.empty() ? 1 : tensor.shape[0];
  std::set<int> selected;
  for (long i = 0; i < count && i < types; ++i) {
    const double type = tensor.at(i);
    if (type >= 0 && type < types) selected.insert(static_cast<int>(type));
  }
  if (selected.empty() || static_cast<long>(selected.size()) != count) {
    throw Error("model_attr/sel_type must list some of the model's types, each once");
  }
  return {selected.begin(), selected.end()};
}

std::string describe(const std::vector<const pb::NodeDef*>& forward) {
  bool compressed = false, oldest = false;
  for (const pb::NodeDef* node : forward) {
    compressed = compressed || node->op.rfind("TabulateFusion", 0) == 0;
    oldest = oldest || node->op == "DescrptNorot";
  }
  return compressed ? "TensorFlow graph, compressed"
         : oldest   ? "TensorFlow graph, read as one of DeePMD-kit 0.12"
                    : "TensorFlow graph";
}

}  // namespace

bool looks_like_graph(std::string_view first_bytes) {
  // A node is field 1 of the graph, and after its length comes its name, field 1 of the node.
  if (first_bytes.empty() || first_bytes[0] != '\n') return false;
  std::size_t at = 1;
  while (at < first_bytes.size() && (first_bytes[at] & 0x80) != 0) ++at;
  if (at + 2 >= first_bytes.size() || first_bytes[at + 1] != '\n') return false;
  // The name is followed by the op, field 2.
  at += 3 + static_cast<unsigned char>(first_bytes[at + 2]);
  return at < first_bytes.size() && first_bytes[at] == '\x12';
}

potential::Model read_graph(std::string_view bytes) {
  const pb::GraphDef file(bytes);
  pb::refuse_other_models(file);
  const std::string_view type = file.text("model_attr/model_type");
  const Property property = type == "dipole"  ? Property::dipole
                            : type == "polar" ? Property::polarizability
                                              : Property::energy;
  const std::vector<const pb::NodeDef*> forward = pb::forward_nodes(
      file, property == Property::energy ? find_energies(file) : find_tensors(file, type));
  pb::refuse_other_descriptors(forward);

  pb::Graph graph(file, forward);
  potential::Model model =
      property == Property::energy
          ? pb::read_energies(graph)
          : pb::read_tensors(graph, property, selected_types(file, graph.types()));
  const std::string_view names = file.text("model_attr/tmap");
  if (names.size() > max_name_bytes) throw Error("model_attr/tmap is too long for a list of names");
  for (const std::string_view name : dptab::detail::split(names, " \t\r\n")) {
    model.type_map.emplace_back(name);
  }
  const double closest = file.number({"train_attr/min_nbor_dist"}).value_or(0);
  if (closest > 0 && std::isfinite(closest)) model.min_nbor_dist = closest;
  model.origin = describe(forward);
  return model;
}

}  // namespace dptab::io::detail
