// Puts a descriptor together from what each type of centre sees of it.

#include "io/models/pb/descriptors.hpp"

#include <algorithm>
#include <numeric>

#include "io/models/pb/formula.hpp"
#include "io/models/pb/networks.hpp"
#include "io/models/tensorflow_rules.hpp"

namespace dptab::io::detail::pb {
namespace {

using potential::Descriptor;
using potential::DescriptorKind;
using potential::Network;

Network read_embedding(Graph& graph, const Node& node) {
  if (!node.is_table()) return read_network(graph, node);
  return {{}, read_table(graph, node)};
}

/// For a block without slots or a centre without a result, whose network is applied to nothing.
Network zero_embedding(Graph& graph, long channels) {
  graph.spend_values(channels);
  const std::vector<double> zeros(channels);
  return {{{1, static_cast<int>(channels), potential::Activation::none, false, zeros, {}, {}}}};
}

/// A pair is excluded by a mask, or by having no embedding.
std::vector<potential::TypePair> read_exclusions(int types, const TracedByType& by_type,
                                                 const Node& environment) {
  // Nothing, unless the centre has a result and slots for that neighbour.
  const auto excludes = [&](int centre, int neighbor) -> std::optional<bool> {
    const auto found = by_type.find(centre);
    const bool has_slots = environment.op == Op::environment_mixed || environment.sel[neighbor] > 0;
    if (found == by_type.end() || !has_slots) return std::nullopt;
    const TracedDescriptor& traced = found->second;
    return traced.masked.count(neighbor) > 0 ||
           (!traced.type_inputs && traced.embeddings.count(neighbor) == 0);
  };
  std::vector<potential::TypePair> pairs;
  for (int t = 0; t < types; ++t) {
    for (int u = 0; u <= t; ++u) {
      const std::optional<bool> forth = excludes(t, u), back = excludes(u, t);
      expect(!forth || !back || forth == back, environment,
             "a pair of types is excluded in one order only");
      if (forth.value_or(false) || back.value_or(false)) pairs.push_back({u, t});
    }
  }
  return pairs;
}

void read_block_embeddings(Graph& graph, const TracedByType& by_type, const TracedDescriptor& any,
                           Descriptor& descriptor) {
  const int types = graph.types();
  const int centres = descriptor.type_one_side ? 1 : types;
  for (int block = 0; block < types; ++block) {
    for (int centre = 0; centre < centres; ++centre) {
      Network& network = descriptor.embeddings.emplace_back();
      if (descriptor.sel[block] == 0 || (!descriptor.type_one_side && by_type.count(centre) == 0)) {
        network = zero_embedding(graph, any.channels);
        continue;
      }
      const TracedDescriptor& traced = descriptor.type_one_side ? any : by_type.at(centre);
      expect(descriptor.type_one_side || traced.masked.empty(), *any.environment,
             "its exclusions mask networks that the types do not share");
      const auto found = traced.embeddings.find(block);
      if (found != traced.embeddings.end()) network = read_embedding(graph, *found->second);
    }
  }
}

/// Returns whether a table had to be mended.
bool read_pair_embeddings(Graph& graph, const TracedDescriptor& traced, Descriptor& descriptor) {
  const std::size_t types = graph.types();
  expect(traced.embeddings.size() == types * (types + 1) / 2, *traced.environment,
         "its se_e3 leaves out pairs of types");
  descriptor.embeddings.resize(types * types);
  bool mended = false;
  for (const auto& [index, node] : traced.embeddings) {
    Network& network = descriptor.embeddings[index] = read_embedding(graph, *node);
    if (network.table && mend_se_e3_table(*network.table)) mended = true;
  }
  return mended;
}

}  // namespace

void note_once(potential::Model& model, const std::string& note) {
  if (std::count(model.notes.begin(), model.notes.end(), note) == 0) model.notes.push_back(note);
}

void add_descriptor(Graph& graph, const TracedByType& by_type, potential::Model& model) {
  const auto is_used = [](const auto& each) { return each.second.environment != nullptr; };
  const TracedDescriptor& any = std::find_if(by_type.begin(), by_type.end(), is_used)->second;
  const Node& environment = *any.environment;
  bool shared = true;
  for (const auto& [centre, traced] : by_type) {
    shared = shared && traced.embeddings == any.embeddings;
    if (traced.environment == nullptr) continue;
    expect(traced.environment == &environment && traced.kind == any.kind &&
               traced.channels == any.channels && traced.divisor == any.divisor,
           environment, "its descriptor differs between types");
  }

  Descriptor& descriptor = model.descriptors.emplace_back();
  descriptor.kind = any.kind;
  descriptor.axis_neuron = static_cast<int>(any.axis_neuron);
  read_environment(graph, environment, descriptor);
  const bool by_block = any.kind == DescriptorKind::se_e2_a || any.kind == DescriptorKind::se_r;
  expect(shared || by_block, environment, "its networks differ between types");
  if (any.kind == DescriptorKind::se_e3) {
    if (read_pair_embeddings(graph, any, descriptor)) {
      note_once(model,
                "DeePMD-kit's compression fits up to two rows of each se_e3 table to the wrong "
                "step; they were refitted, so results may differ from DeePMD-kit's.");
    }
    return;
  }

  if (!is_rounded(any.divisor, std::accumulate(descriptor.sel.begin(), descriptor.sel.end(), 0))) {
    descriptor.divisor = any.divisor;
  }
  descriptor.exclude_types = read_exclusions(graph.types(), by_type, environment);
  if (by_block) {
    // A type whose block is excluded for all centres has no network, which only the two-sided
    // form allows for.
    const auto blocks =
        descriptor.sel.size() - std::count(descriptor.sel.begin(), descriptor.sel.end(), 0);
    descriptor.type_one_side = shared && any.embeddings.size() == blocks;
    read_block_embeddings(graph, by_type, any, descriptor);
  } else {
    descriptor.embeddings.push_back(read_embedding(graph, *any.embeddings.at(0)));
    read_type_inputs(graph, by_type, descriptor);
  }
  zero_excluded_blocks(descriptor, graph.types());
}

}  // namespace dptab::io::detail::pb
