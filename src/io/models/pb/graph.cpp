// Finds the forward graph in a file, and gives each of its nodes an op and a shape.

#include "io/models/pb/graph.hpp"

#include <algorithm>
#include <dptab/core/error.hpp>
#include <dptab/potential/model.hpp>
#include <map>

#include "io/models/pb/shapes.hpp"
#include "util/text.hpp"

namespace dptab::io::detail::pb {
namespace {

using dptab::detail::concat;
using dptab::detail::printable;

/// `Graph::value` recurses this deep. Real graphs need a level for each type.
constexpr int max_known_depth = 2 * potential::max_types;

const NodeDef& producer(const GraphDef& file, std::string_view input) {
  const NodeDef* def = file.find({input.substr(0, input.find(':'))});
  if (def == nullptr) refuse_damaged(concat("node \"", printable(input), "\" is missing"));
  return *def;
}

void settle_known(Node& node) {
  if (node.op == Op::placeholder) {
    node.known = node.def->name == "t_natoms" || node.def->name == "t_type";
  } else if (node.op == Op::shape || node.op == Op::zeros_like ||
             (node.op >= Op::neighbor_list && node.op <= Op::neighbor_mask)) {
    node.known = true;
  } else if ((node.op <= Op::nonzero && node.op != Op::pow) ||
             (node.is_reduction() && node.op != Op::mean)) {
    node.known = true;
    for (const Node* input : node.inputs) {
      node.known = node.known && input->known;
      node.known_depth = std::max(node.known_depth, input->known_depth + 1);
    }
    if (!node.known) node.known_depth = 0;
    expect(node.known_depth <= max_known_depth, node, "it is nested too deeply");
  }
}

/// What an environment's node gives beside the matrix. Output 1 is for the forces alone.
std::optional<Op> further_output(const Node& node, std::string_view output) {
  if (!node.is_environment()) return std::nullopt;
  if (output == ":2") return Op::neighbor_offsets;
  if (output == ":3") return Op::neighbor_list;
  if (node.op != Op::environment_mixed) return std::nullopt;
  if (output == ":4") return Op::neighbor_types;
  if (output == ":5") return Op::neighbor_mask;
  return std::nullopt;
}

int count_in(const GraphDef& file, std::initializer_list<std::string_view> names, int most) {
  const double count = file.number(names).value_or(0);
  if (!(count >= 1 && count <= most)) {
    throw Error(concat(*names.begin(), " must be between 1 and ", most, ", got ", count));
  }
  return static_cast<int>(count);
}

}  // namespace

void refuse(const Node& node, std::string_view why) {
  throw Error(concat("cannot read node \"", printable(node.def->name), "\" (",
                     printable(node.def->op), ") of the TensorFlow graph: ", why));
}

std::vector<const NodeDef*> forward_nodes(const GraphDef& file, const NodeDef& output) {
  enum State : char { unseen, open, done };
  std::vector<State> states(file.nodes().size(), unseen);
  const auto state = [&](const NodeDef* def) -> State& { return states[def - &file.nodes()[0]]; };
  std::vector<const NodeDef*> order;
  for (std::vector<const NodeDef*> stack{&output}; !stack.empty();) {
    const NodeDef* def = stack.back();
    if (state(def) != unseen) {
      if (state(def) == open) order.push_back(def);
      state(def) = done;
      stack.pop_back();
      continue;
    }
    state(def) = open;
    for (const std::string_view name : def->inputs()) {
      const NodeDef* input = &producer(file, name);
      if (state(input) == open) {
        refuse_damaged(concat("node \"", printable(name), "\" depends on itself"));
      }
      if (state(input) == unseen) stack.push_back(input);
    }
  }
  return order;
}

Graph::Graph(const GraphDef& file, const std::vector<const NodeDef*>& forward)
    : types_(count_in(file, {"descrpt_attr/ntypes", "t_ntypes"}, potential::max_types)),
      steps_left_((1L << 24) + 32 * file.bytes()),
      values_left_((1L << 23) + file.bytes()) {
  std::unordered_map<const NodeDef*, const Node*> first_outputs;
  std::map<std::pair<const Node*, Op>, const Node*> further_outputs;
  const auto complete = [&](Node& node) {
    if (node.op == Op::placeholder) node.shape = placeholder_shape(file, node);
    infer_shape(*this, node);
    settle_known(node);
    if (node.op >= Op::identity && node.op <= Op::expand_dims) {
      node.behind = &unwrapped(node.input(0));
    }
    spend_values(static_cast<long>(64 + 32 * node.maps.size()));
    return &node;
  };
  const auto input_of = [&](const Node& user, std::string_view name) {
    const Node* from = first_outputs[&producer(file, name)];
    const std::string_view output = name.substr(std::min(name.find(':'), name.size()));
    if (output.empty() || output == ":0") return from;
    const std::optional<Op> op = further_output(*from, output);
    expect(op.has_value(), user, "it takes an output that no model uses");
    const Node*& made = further_outputs[{from, *op}];
    if (made == nullptr) {
      Node& node = nodes_.emplace_back();
      node.def = from->def;
      node.op = *op;
      node.inputs = {from};
      made = complete(node);
    }
    return made;
  };
  for (const NodeDef* def : forward) {
    Node& node = nodes_.emplace_back();
    node.def = def;
    for (const std::string_view name : def->inputs()) node.inputs.push_back(input_of(node, name));
    node.op = op_of(node);
    spend_values(static_cast<long>(node.inputs.size()));
    output_ = first_outputs[def] = complete(node);
  }
}

Shape Graph::placeholder_shape(const GraphDef& file, const Node& node) {
  const std::string_view name = node.def->name;
  if (name == "t_natoms") return {2 + types_};
  if (name == "t_type") return {atoms()};
  if (name == "t_coord") return {3 * atoms()};
  if (name == "t_box") return {9};
  if (name == "t_mesh") return {6};
  if (name == "t_fparam") {
    fparams_ = count_in(file, {"fitting_attr/dfparam", "t_dfparam"}, potential::max_fitting_width);
    return {fparams_};
  }
  expect(name == "t_aparam", node, "dptab has no such input to give");
  aparams_ = count_in(file, {"fitting_attr/daparam"}, potential::max_fitting_width);
  return {aparams_ * atoms()};
}

double Graph::placeholder_value(Element element) const {
  // Atoms are sorted by type. t_natoms counts the local atoms, all atoms, and those of each type.
  if (element.node->def->name == "t_type") {
    const int pair = static_cast<int>(element.index / first_atom(2));
    return 2 * pair + (element.index >= first_atom(2 * pair + 1) ? 1 : 0);
  }
  const int type = static_cast<int>(element.index) - 2;
  return static_cast<double>(type < 0 ? atoms() : atoms_of(type));
}

int Node::block_of(long slot) const {
  int block = 0;
  while ((slot -= sel[block]) >= 0) ++block;
  return block;
}

int Graph::neighbor_type(const Node& environment, long slot) const {
  const long turn = first_neighbor_ + slot;
  if (environment.op == Op::environment_mixed) return static_cast<int>(turn % (types_ + 1));
  return turn % 2 == 0 ? environment.block_of(slot) : types_;
}

double Graph::neighbor_value(Element element) const {
  const Node& environment = element.node->input(0);
  const int type = neighbor_type(environment, element.index % environment.slots());
  if (element.node->op == Op::neighbor_types) return type;
  if (element.node->op == Op::neighbor_mask) return type < types_ ? 1 : 0;
  return static_cast<double>(type < types_ ? atom(type) : -1);
}

void Graph::spend_steps(long steps) {
  if ((steps_left_ -= steps) < 0) {
    throw Error("the TensorFlow graph takes far more work to read than a model of its size can");
  }
}

void Graph::spend_values(long values) {
  if ((values_left_ -= values) < 0) {
    throw Error("the TensorFlow graph describes far more values than a model of its size can hold");
  }
}

}  // namespace dptab::io::detail::pb
