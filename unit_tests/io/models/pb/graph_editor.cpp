#include "io/models/pb/graph_editor.hpp"

#include <algorithm>
#include <dptab/core/error.hpp>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <set>

#include "io/models/pb/graph.hpp"

namespace dptab::test {
namespace {

namespace pb = io::detail::pb;
using protozero::pbf_writer;

constexpr auto bytes_type = protozero::pbf_wire_type::length_delimited;

template <class Nodes, class Test>
auto& first_node(Nodes& nodes, Test test) {
  const auto found = std::find_if(nodes.begin(), nodes.end(), test);
  if (found == nodes.end()) throw std::logic_error("the graph has no such node");
  return *found;
}

std::map<std::string, std::string> attributes_of(std::string_view node) try {
  std::map<std::string, std::string> attributes;
  for (protozero::pbf_reader field(node.data(), node.size()); field.next(5, bytes_type);) {
    protozero::pbf_reader entry = field.get_message();
    if (!entry.next(1, bytes_type)) continue;
    const std::string key = entry.get_string();
    if (entry.next(2, bytes_type)) attributes[key] = entry.get_string();
  }
  return attributes;
} catch (const protozero::exception& error) {
  throw Error(error.what());
}

}  // namespace

GraphEditor::GraphEditor(const std::string& bytes) {
  const pb::GraphDef file(bytes);
  for (const pb::NodeDef& def : file.nodes()) {
    const std::vector<std::string_view> inputs = def.inputs();
    nodes.push_back({std::string(def.name), std::string(def.op),
                     std::vector<std::string>(inputs.begin(), inputs.end()),
                     attributes_of(def.message)});
  }
}

std::string GraphEditor::bytes() const {
  std::string bytes;
  pbf_writer graph(bytes);
  for (const GraphNode& node : nodes) {
    pbf_writer message(graph, 1);
    message.add_string(1, node.name);
    message.add_string(2, node.op);
    for (const std::string& input : node.inputs) message.add_string(3, input);
    for (const auto& [key, value] : node.attributes) {
      pbf_writer entry(message, 5);
      entry.add_string(1, key);
      entry.add_string(2, value);
    }
  }
  return bytes;
}

GraphNode& GraphEditor::operator[](const std::string& name) {
  return first_node(nodes, [&](const GraphNode& node) { return node.name == name; });
}

GraphNode& GraphEditor::with_op(const std::string& op) {
  return first_node(nodes, [&](const GraphNode& node) { return node.op == op; });
}

void GraphEditor::set_constant(const std::string& name, const std::vector<long>& shape,
                               const std::vector<double>& values) {
  std::string value;
  {
    pbf_writer attribute(value), tensor(attribute, 8);
    tensor.add_enum(1, static_cast<int>(pb::DataType::float64));
    tensor.add_packed_double(6, values.begin(), values.end());
    pbf_writer extents(tensor, 2);
    for (const long extent : shape) pbf_writer(extents, 2).add_int64(1, extent);
  }
  const GraphNode constant{name, "Const", {}, {{"value", value}}};
  const auto named = [&](const GraphNode& node) { return node.name == name; };
  if (std::none_of(nodes.begin(), nodes.end(), named)) nodes.push_back(constant);
  (*this)[name] = constant;
}

void GraphEditor::insert_after(const std::string& name, const std::string& op,
                               const std::vector<std::string>& operands) {
  GraphNode inserted{"inserted", op, {name}, {}};
  inserted.inputs.insert(inserted.inputs.end(), operands.begin(), operands.end());
  for (GraphNode& node : nodes) {
    std::replace(node.inputs.begin(), node.inputs.end(), inserted.inputs[0], inserted.name);
  }
  nodes.push_back(inserted);
}

void GraphEditor::drop_derivatives() {
  const std::string whole = bytes();
  const pb::GraphDef file(whole);
  const pb::NodeDef* results = file.find({"o_atom_energy", "o_dipole", "o_polar"});
  if (results == nullptr) return;
  std::set<std::string_view> forward;
  for (const pb::NodeDef* node : pb::forward_nodes(file, *results)) {
    forward.insert(node->name);
  }
  const auto unused = [&](const GraphNode& node) {
    return forward.count(node.name) == 0 &&
           (node.op != "Const" || node.name.find("_attr/") == std::string::npos);
  };
  nodes.erase(std::remove_if(nodes.begin(), nodes.end(), unused), nodes.end());
  nodes.push_back({"o_virial", "NoOp", {}, {}});
}

void GraphEditor::mutate(std::mt19937& random) {
  if (nodes.empty()) return;
  const auto pick = [&](auto& list) -> auto& {
    return *std::next(list.begin(), static_cast<long>(random() % list.size()));
  };
  GraphNode& node = pick(nodes);
  const GraphNode& other = pick(nodes);
  const auto choice = random() % 4;
  if (node.op == "Const" && choice < 2) {
    const std::vector<long> numbers{0, 1, 1, 2, 3, 4, 8, -1, -1, -2, 4097, 1L << 31, 1L << 39};
    std::vector<long> shape(random() % 3);
    for (long& extent : shape) extent = pick(numbers);
    std::vector<double> values(shape.size() == 1 ? std::clamp(shape[0], 0L, 4L) : 1);
    for (double& value : values) value = static_cast<double>(pick(numbers));
    set_constant(node.name, shape, values);
  } else if (!node.inputs.empty() && choice == 0) {
    pick(node.inputs) = other.name;
  } else if (!node.inputs.empty() && choice == 1) {
    std::swap(pick(node.inputs), pick(node.inputs));
  } else if (!node.attributes.empty() && choice == 2) {
    std::string& value = pick(node.attributes).second;
    // Types and shapes are at the start of a tensor.
    if (!value.empty())
      value[random() % std::min<std::size_t>(value.size(), 32)] ^= 1 << random() % 8;
  } else {
    node.op = other.op;
    node.attributes = other.attributes;
    node.inputs.resize(other.inputs.size(), pick(nodes).name);
  }
}

}  // namespace dptab::test
