#include "io/models/pb/fitting.hpp"

#include <algorithm>

#include "io/models/pb/formula.hpp"

namespace dptab::io::detail::pb {
namespace {

struct Statistics {
  std::vector<double> avg;
  std::vector<double> inv_std;
  bool operator==(const Statistics& other) const {
    return avg == other.avg && inv_std == other.inv_std;
  }
};

/// `columns` must be the values of the placeholder `name` from `first` on, normalised or not.
Statistics trace_parameters(Graph& graph, Run columns, std::string_view name, long first) {
  static const Formula normalised =
      (Formula::variable(0) - Formula::variable(1)) * Formula::variable(2);
  graph.spend_values(2 * columns.count);
  Statistics statistics;
  for (long i = 0; i < columns.count; ++i) {
    Element element = graph.origin(columns[i]);
    const std::optional<Bindings> bindings = normalised.match(graph, element);
    statistics.avg.push_back(bindings ? graph.value((*bindings)[1]) : 0);
    statistics.inv_std.push_back(bindings ? graph.value((*bindings)[2]) : 1);
    if (bindings) element = graph.origin((*bindings)[0]);
    expect(element.node->op == Op::placeholder && element.node->def->name == name &&
               element.index == first + i,
           *element.node, "a frame's or an atom's parameter was expected here");
  }
  return statistics;
}

/// Consecutive inputs of the fitting: a descriptor, or the vector of the atom's type.
struct Part {
  Run run;
  long first_column;
  bool is_type_vector;
};

/// x = (the parts, fparam, aparam)
struct FittingInput {
  std::vector<Part> parts;
  Statistics fparam;
  Statistics aparam;
};

FittingInput trace_input(Graph& graph, int type, const AppliedNetwork& net) {
  const Run x = net.input;
  const long width = x.count - graph.fparams() - graph.aparams();
  expect(width > 0, *net.output, "its network takes no descriptor");
  FittingInput input;
  long column = 0;
  for (const Run& run : graph.origins({x.node, x.first, width})) {
    expect(input.parts.size() < std::size_t{2} * potential::max_descriptors, *run.node,
           "it is one of too many descriptors");
    const bool is_type_vector = column > 0 && match_network(graph, run);
    expect(!is_type_vector || run.first == type * run.count, *run.node,
           "the vector of the atom's type was expected here");
    input.parts.push_back({run, column, is_type_vector});
    column += run.count;
  }
  input.fparam = trace_parameters(graph, {x.node, x.first + width, graph.fparams()}, "t_fparam", 0);
  input.aparam =
      trace_parameters(graph, {x.node, x.first + width + graph.fparams(), graph.aparams()},
                       "t_aparam", graph.atom(type) * graph.aparams());
  return input;
}

bool are_alike(const FittingInput& a, const FittingInput& b) {
  const auto alike = [](const Part& p, const Part& q) {
    return p.run.count == q.run.count && p.is_type_vector == q.is_type_vector &&
           (!p.is_type_vector || p.run.node == q.run.node);
  };
  return std::equal(a.parts.begin(), a.parts.end(), b.parts.begin(), b.parts.end(), alike) &&
         a.fparam == b.fparam && a.aparam == b.aparam;
}

/// Adds to `keeps`, for each type vector, whether the vacuum has it or has zeros there too.
void check_vacuum(Graph& graph, int type, const AppliedNetwork& vacuum, const FittingInput& real,
                  std::set<bool>& keeps) {
  const FittingInput input = trace_input(graph, type, vacuum);
  bool fits = input.fparam == real.fparam && input.aparam == real.aparam;
  for (const Part& part : real.parts) {
    const Run columns{vacuum.input.node, vacuum.input.first + part.first_column, part.run.count};
    const bool zero = graph.is_zero(columns);
    fits = fits && (zero || (part.is_type_vector && graph.origin(columns) == part.run));
    if (part.is_type_vector) keeps.insert(!zero);
  }
  expect(fits && keeps.size() < 2, *vacuum.output,
         "the network that is subtracted does not take a descriptor of zeros");
}

/// Adds the descriptors to the model. A type vector goes to the descriptor before it.
std::vector<TracedByType> read_parts(Graph& graph, const std::map<int, FittingInput>& inputs,
                                     potential::Model& model) {
  const std::vector<Part>& parts = inputs.begin()->second.parts;
  std::vector<TracedByType> members;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Node& node = *parts[i].run.node;
    if (parts[i].is_type_vector) {
      potential::Descriptor& descriptor = model.descriptors.back();
      const std::optional<TypeInputs>& own = members.back().begin()->second.type_inputs;
      expect(!descriptor.concat_output_tebd &&
                 (!own || own->vectors == nullptr || own->vectors == &node),
             node, "its type vectors are not those of the descriptor before them");
      descriptor.type_embedding = read_type_network(graph, node);
      descriptor.concat_output_tebd = true;
      continue;
    }
    TracedByType& by_type = members.emplace_back();
    bool used = false;
    for (const auto& [type, input] : inputs) {
      by_type[type] = trace_descriptor(graph, type, input.parts[i].run);
      used = used || by_type[type].environment != nullptr;
    }
    expect(used, node, "its descriptor is zero for all types");
    add_descriptor(graph, by_type, model);
  }
  return members;
}

potential::Network read_fitting_net(Graph& graph, const AtomFit& fit) {
  potential::Network net = read_network(graph, *fit.net.output);
  potential::Layer& last = net.layers.back();
  expect(last.activation == potential::Activation::none && !last.resnet, *fit.net.output,
         "the last layer of its network is not linear");
  for (double& weight : last.weights) weight *= fit.scale;
  for (double& bias : last.bias) bias *= fit.scale;
  return net;
}

}  // namespace

std::vector<TracedByType> read_fitting(Graph& graph, const std::map<int, AtomFit>& fits,
                                       potential::Model& model) {
  potential::Fitting& fitting = model.fitting;
  const AtomFit& any = fits.begin()->second;
  std::map<int, FittingInput> inputs;
  std::set<bool> keeps_type_vector;
  bool shared = true;
  for (const auto& [type, fit] : fits) {
    const FittingInput& input = inputs[type] = trace_input(graph, type, fit.net);
    expect(are_alike(input, inputs.begin()->second), *input.parts[0].run.node,
           "the fitting's input differs between types");
    shared = shared && fit.net.output == any.net.output && fit.scale == any.scale;
    if (!fit.vacuum) continue;
    check_vacuum(graph, type, *fit.vacuum, input, keeps_type_vector);
    fitting.vacuum_types.push_back(type);
  }
  fitting.vacuum_keeps_type_vector = keeps_type_vector.count(true) > 0;
  fitting.owns_type_vector = true;
  std::vector<TracedByType> members = read_parts(graph, inputs, model);

  if (shared) fitting.nets = {read_fitting_net(graph, any)};
  for (int type = 0; type < graph.types(); ++type) {
    const auto fit = fits.find(type);
    if (fit == fits.end()) fitting.exclude_types.push_back(type);
    if (shared) continue;
    fitting.nets.push_back(fit != fits.end() ? read_fitting_net(graph, fit->second)
                                             : potential::Network{});
  }
  const FittingInput& input = inputs.begin()->second;
  fitting.fparam_avg = input.fparam.avg;
  fitting.fparam_inv_std = input.fparam.inv_std;
  fitting.aparam_avg = input.aparam.avg;
  fitting.aparam_inv_std = input.aparam.inv_std;
  fitting.bias_atom_e.assign(graph.types(), 0);
  return members;
}

}  // namespace dptab::io::detail::pb
