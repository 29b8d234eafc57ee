// An atom's energy: that of its networks, of a pair table, a blend of both, or a weighted sum.

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/models/pb/fitting.hpp"
#include "io/models/pb/formula.hpp"
#include "io/models/pb/outputs.hpp"

namespace dptab::io::detail::pb {
namespace {

using potential::max_members;
using potential::Model;

/// One energy of the atom that stands for each type.
using Energies = std::vector<Element>;

/// The versions add biases and `atom_ener` in different places, but the energy is always linear in
/// the results of the nets.
void read_network_energies(Graph& graph, const Energies& energies, Model& model) {
  const auto network_of = [&](Element at) { return match_network(graph, {at.node, at.index, 1}); };
  std::map<int, AtomFit> fits;
  std::vector<double> biases;
  for (int type = 0; type < graph.types(); ++type) {
    const LinearForm form =
        linear_form(graph, energies[type], [&](Element at) { return network_of(at).has_value(); });
    expect(!form.terms.empty(), *energies[type].node, "no network leads to it");
    biases.push_back(form.constant);
    AtomFit& fit = fits[type];
    for (const auto& [element, factor] : form.terms) {
      std::optional<AppliedNetwork> net = network_of(element);
      expect(net.has_value(), *element.node, "a fitting network or a bias was expected here");
      if (fit.net.layers.empty()) {
        fit = {std::move(*net), std::nullopt, factor};
      } else {
        expect(!fit.vacuum && factor == -fit.scale && net->shares_layers(fit.net), *element.node,
               "an atom's energy comes from more than one network");
        fit.vacuum = std::move(net);
      }
    }
  }
  read_fitting(graph, fits, model);
  model.fitting.bias_atom_e = biases;
}

/// The environment whose list `node` takes, as its four inputs from `first` on.
const Node& list_of(const Node& node, std::size_t first) {
  expect_frame_input(node.input(first), "t_type");
  expect_frame_input(node.input(first + 3), "t_natoms");
  const Node& offsets = unwrapped(node.input(first + 1));
  const Node& list = unwrapped(node.input(first + 2));
  expect(offsets.op == Op::neighbor_offsets && list.op == Op::neighbor_list &&
             offsets.inputs == list.inputs,
         node, "it does not take a descriptor's list of neighbours");
  const Node& environment = list.input(0);
  const bool is_radial = environment.op == Op::environment_r;
  const std::vector<long> blocks = node.def->integers(is_radial ? "sel_r" : "sel_a");
  const std::vector<long> others = node.def->integers(is_radial ? "sel_a" : "sel_r");
  expect(std::equal(blocks.begin(), blocks.end(), environment.sel.begin(), environment.sel.end()) &&
             std::all_of(others.begin(), others.end(), [](long slots) { return slots == 0; }),
         node, "its sel is not that of its list of neighbours");
  return environment;
}

/// Fills in the rows and the biases of the table that gives `energies`, and returns its node.
const Node& read_pair_table(Graph& graph, const Energies& energies, potential::PairTable& table) {
  const Node* node = nullptr;
  for (int type = 0; type < graph.types(); ++type) {
    const LinearForm form = linear_form(graph, energies[type]);
    if (node == nullptr && !form.terms.empty()) node = form.terms[0].element.node;
    expect(form.terms.size() == 1 && node->op == Op::pair_table && form.terms[0].factor == 1 &&
               form.terms[0].element == Element{node, graph.atom(type)},
           *energies[type].node, "the energy of a pair table was expected here");
    table.bias.push_back(form.constant);
  }
  expect(node->input(0).size == 4, *node, "its table has the wrong shape");
  const std::vector<double> info = graph.values(node->input(0));
  const double types = graph.types();
  expect(info[3] == types && info[2] == std::trunc(info[2]) &&
             4 * types * types * info[2] == static_cast<double>(node->input(1).size),
         *node, "its table has the wrong shape");
  table.start = info[0];
  table.step = info[1];
  table.coefficients = graph.values(node->input(1));
  table.type_from_block = list_of(*node, 2).op == Op::environment_mixed;
  return *node;
}

/// The cutoff and `sel` of the list that a pair table sums over.
potential::Descriptor list_of_table(Graph& graph, const Node& table) {
  potential::Descriptor list;
  read_environment(graph, list_of(table, 2), list);
  return list;
}

void read_bare_table(Graph& graph, const Energies& energies, Model& model) {
  potential::PairTable& table = model.pair_table.emplace();
  const Node& node = read_pair_table(graph, energies, table);
  // The last input scales only the forces.
  const std::vector<double> scales = graph.values(node.input(6));
  expect(table.type_from_block && scales == std::vector<double>(graph.atoms(), 1), node,
         "it is not the pair table of a linear model");
  const potential::Descriptor list = list_of_table(graph, node);
  table.rcut = list.rcut;
  table.sel = list.sel[0];
}

/// E = w * (the table's energy) + (1 - w) * (that of the networks). False if it is not.
bool read_blend(Graph& graph, const Energies& energies, Model& model) {
  const Formula w = Formula::variable(0);
  const Formula blend = w * Formula::variable(1) + (1 - w) * Formula::variable(2);
  const Node* weights = nullptr;
  Energies of_table, of_networks;
  for (int type = 0; type < graph.types(); ++type) {
    const std::optional<Bindings> bindings = blend.match(graph, graph.origin(energies[type]));
    if (type == 0 && !bindings) return false;
    if (type == 0) weights = (*bindings)[0].node;
    expect(bindings && (*bindings)[0] == Element{weights, graph.atom(type)} &&
               weights->op == Op::soft_minimum,
           *weights, "the switch to a pair table was expected here");
    of_table.push_back((*bindings)[1]);
    of_networks.push_back((*bindings)[2]);
  }
  read_network_energies(graph, of_networks, model);
  potential::PairTable& table = model.pair_table.emplace();
  const Node& node = read_pair_table(graph, of_table, table);
  const potential::Descriptor list = list_of_table(graph, node);
  const auto widest =
      std::max_element(model.descriptors.begin(), model.descriptors.end(),
                       [](const auto& a, const auto& b) { return a.rcut < b.rcut; });
  expect(&list_of(*weights, 0) == &list_of(node, 2) && &unwrapped(node.input(6)) == weights &&
             list.rcut == widest->rcut && list.sel == widest->sel,
         node, "it and its switch do not take the list of the widest descriptor");
  // The switch is as wide as the difference of its ends in float32.
  const float start = weights->def->real("rmin"), width = weights->def->real("rmax") - start;
  table.softmin_length = weights->def->real("alpha");
  table.switch_start = start;
  table.switch_end = table.switch_start + width;
  return true;
}

Model read_single_model(Graph& graph, const Energies& energies) {
  Model model = empty_model(graph);
  if (graph.origin(energies[0]).node->op == Op::pair_table) {
    read_bare_table(graph, energies, model);
  } else if (!read_blend(graph, energies, model)) {
    read_network_energies(graph, energies, model);
  }
  return model;
}

/// A member that was a frozen file may be a linear model itself, whose members then count.
void add_members(Graph& graph, const Energies& energies, double weight, int depth, Model& whole) {
  const Node& sum = *graph.origin(energies[0]).node;
  expect(depth <= max_members && whole.members.size() < std::size_t{max_members}, sum,
         "it is one of too many members of a linear model");
  if (sum.op != Op::sum) {
    whole.members.push_back({read_single_model(graph, energies), weight, {}});
    return;
  }
  for (long member = 0; member < sum.span; ++member) {
    Energies terms;
    std::optional<double> factor;
    for (const Element& energy : energies) {
      const Element total = graph.origin(energy);
      expect(total.node == &sum, sum, "it gives the energies of only some types");
      const Element term = graph.origin(total.term(member));
      expect(term.node->op == Op::mul, *term.node, "a weighted energy was expected here");
      const double own = graph.value(term.operand(1));
      expect(factor.value_or(own) == own, *term.node, "its weights differ between types");
      factor = own;
      terms.push_back(term.operand(0));
    }
    add_members(graph, terms, weight * factor.value_or(0), depth + 1, whole);
  }
}

}  // namespace

Model read_energies(Graph& graph) {
  const Node& output = graph.output();
  expect(output.size == graph.atoms(), output, "it is not one energy for each atom");
  Energies energies;
  for (int type = 0; type < graph.types(); ++type) energies.push_back({&output, graph.atom(type)});
  if (graph.origin(energies[0]).node->op != Op::sum) return read_single_model(graph, energies);

  Model whole = empty_model(graph);
  add_members(graph, energies, 1, 0, whole);
  for (potential::Member& member : whole.members) {
    for (const std::string& note : std::exchange(member.model.notes, {})) note_once(whole, note);
  }
  return whole;
}

}  // namespace dptab::io::detail::pb
