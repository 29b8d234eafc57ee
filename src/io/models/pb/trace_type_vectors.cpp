// Follows each slot of a descriptor with type vectors back to the types that it depends on.

#include "io/models/pb/descriptors.hpp"
#include "io/models/pb/formula.hpp"

namespace dptab::io::detail::pb {
namespace {

using potential::DescriptorKind;

/// Its variables are the radius, the slot's R0, and the dstd and davg that turn R0 back into the
/// switch over the distance.
Formula make_gate_formula() {
  const auto variable = Formula::variable;
  const Formula u = 1 - variable(0) * (variable(1) * variable(2) + variable(3));
  return apply(Op::maximum, apply(Op::minimum, apply(Op::neg, u) * u * u + 1, 1), 0);
}

struct StripProduct {
  TypeMode mode;
  const Node* net;
  const Node* strip;
};

std::optional<StripProduct> match_strip_product(Graph& graph, const Node& node) {
  const Formula net = Formula::variable(0), h = Formula::variable(1);
  for (const TypeMode mode : {TypeMode::strip, TypeMode::swapped_strip}) {
    const auto bindings = (net * h + (mode == TypeMode::strip ? net : h)).match(graph, {&node, 0});
    if (bindings && (*bindings)[0].node->size == node.size &&
        (*bindings)[1].node->size == node.size) {
      return StripProduct{mode, (*bindings)[0].node, (*bindings)[1].node};
    }
  }
  return std::nullopt;
}

class SlotTracer {
 public:
  SlotTracer(Graph& graph, int type, Run rows, TracedDescriptor& traced)
      : graph_(graph),
        type_(type),
        rows_(rows),
        slots_(rows.count / 4),
        traced_(traced),
        inputs_(traced.type_inputs.emplace()),
        environment_(*traced.environment),
        one_block_(environment_.op == Op::environment_mixed) {}

  void trace(Run embeddings) {
    trace_networks(graph_.origin(embeddings));
    // There may be more types than slots, and each type must be seen in one. A slot of a block by
    // type is seen filled and empty.
    for (long first = 0; first <= (one_block_ ? padding() : 1); first += one_block_ ? slots_ : 1) {
      graph_.start_neighbors_at(static_cast<int>(first));
      trace_all_slots();
    }
    traced_.kind = !one_block_ ? DescriptorKind::se_a_ebd
                   : gated_    ? DescriptorKind::se_atten_v2
                               : DescriptorKind::se_atten;
  }

 private:
  int padding() const { return graph_.types(); }
  bool has_attention() const { return !traced_.attention.layers.empty(); }
  /// The atom's part of a node with a row for each slot of each atom.
  Run rows_of(const Node& node, long width) const {
    return {&node, graph_.atom(type_) * slots_ * width, slots_ * width};
  }

  /// Finds the embedding network, what it takes, and what the strip network gives it.
  void trace_networks(Run embeddings) {
    const long channels = traced_.channels;
    const Node& node = *embeddings.node;
    if (node.op == Op::table_atten) {
      const long first = embeddings.first / embeddings.count * slots_;
      inputs_.mode = TypeMode::strip;
      net_input_ = {node.inputs[2], first, slots_};
      strips_ = {&unwrapped(node.input(4)), first * channels, slots_ * channels};
      traced_.embeddings[0] = &node;
    } else {
      expect(embeddings == rows_of(node, channels), node, "it embeds the slots of another atom");
      traced_.attention = match_attention(graph_, node, slots_, channels);
      const Node* net = traced_.attention.input;
      if (const std::optional<StripProduct> product = match_strip_product(graph_, *net)) {
        inputs_.mode = product->mode;
        net = product->net;
        strips_ = rows_of(*product->strip, channels);
      }
      const AppliedNetwork network =
          inputs_.mode == TypeMode::concat
              ? expect_network(graph_, rows_of(*net, channels))
              : expect_embedding(graph_, rows_of(*net, channels), channels);
      expect(network.outputs() == channels, *network.output, "it has the wrong width");
      net_input_ = network.input;
      traced_.embeddings[0] = network.output;
    }
    gated_ = strips_.node != nullptr && strips_.node->op == Op::mul;
    expect(one_block_ || (!gated_ && !has_attention()), node,
           "only se_atten has a gate or attention layers");
    expect(!gated_ || (inputs_.mode == TypeMode::strip &&
                       strips_.node->input(0).size == strips_.node->size),
           node, "the gated strip network of se_atten_v2 was expected here");
    expect(
        !has_attention() || inputs_.mode == TypeMode::concat || gated_ == traced_.attention.smooth,
        node, "only one of its strip network and its attention is smooth");
  }

  void trace_all_slots() {
    const Slots slots = trace_slots(graph_, type_, rows_, all_four);
    const auto expect_same = [&](const Slots& part, const Node& user) {
      expect(slots.contains(part), user, "it takes other slots than it is multiplied with");
    };
    const long width = net_input_.count / slots_;
    expect_same(trace_slots(graph_, type_, slots_, radial,
                            [&](long slot, int) { return net_input_[slot * width]; }),
                *net_input_.node);
    if (const Node* directions = traced_.attention.directions) {
      expect_same(trace_slots(graph_, type_, rows_of(*directions, 3), angular), *directions);
    }
    for (long slot = 0; slot < slots_; ++slot) {
      const int neighbor = graph_.neighbor_type(environment_, slot);
      // A block by type is excluded as a whole, and in concat mode its padding has its type.
      const int owner = one_block_ ? neighbor : environment_.block_of(slot);
      const std::optional<double> replaced = slots.replaced[slot];
      note_exclusion(owner, replaced);
      if (inputs_.mode == TypeMode::concat) {
        check_vectors({net_input_.node, net_input_.first + slot * width + 1, width - 1}, owner);
      } else {
        trace_strip(slot, neighbor, replaced);
      }
      if (has_attention()) check_presence(slot, neighbor, replaced.has_value());
    }
  }

  void note_exclusion(int neighbor, std::optional<double> replaced) {
    expect(replaced_by_type_.emplace(neighbor, replaced).first->second == replaced &&
               (!replaced || neighbor != padding()),
           environment_, "its exclusions do not follow from the pair of types");
    if (!replaced) return;
    if (traced_.masked.empty() && one_block_) traced_.masked_row = *replaced;
    expect(traced_.masked_row == *replaced, environment_, "its excluded rows differ");
    traced_.masked.insert(neighbor);
  }

  /// A row that a lookup takes whole from its table.
  Run looked_up(Element first, long count) {
    const Element start = graph_.origin(first);
    const Run row{start.node, start.index, count};
    expect(graph_.origin(Element{first.node, first.index + count - 1}) == row[count - 1],
           *first.node, "it does not look up whole rows");
    return row;
  }

  /// `columns` must be the vector of the neighbour's type, and then perhaps that of the centre's.
  void check_vectors(Run columns, int neighbor) {
    const auto expect_vectors = [&](bool holds) {
      expect(holds, *columns.node, "the vectors of the slot's types were expected here");
    };
    expect_vectors(columns.count > 0);
    const Shape& table = graph_.origin(columns[0]).node->shape;
    expect_vectors(table.size() == 2 &&
                   (columns.count == table[1] || columns.count == 2 * table[1]));
    const long width = table[1];
    inputs_.one_sided = columns.count == width;
    for (long first = 0; first < columns.count; first += width) {
      const int type = first == 0 ? neighbor : type_;
      const Run vector = looked_up(columns[first], width);
      if (type == padding()) {
        expect_vectors(graph_.is_zero(vector));
        continue;
      }
      if (inputs_.vectors == nullptr) inputs_.vectors = vector.node;
      expect_vectors(vector == Run{inputs_.vectors, type * width, width} &&
                     vector.node->shape == Shape{graph_.types(), width});
    }
  }

  void trace_strip(long slot, int neighbor, std::optional<double> replaced) {
    Element start = strips_[slot * traced_.channels];
    if (gated_) {
      const Element end = strips_[(slot + 1) * traced_.channels - 1];
      const bool open = trace_gate(slot, start.operand(1));
      // A row of zeros contributes nothing, whatever its gate.
      expect((replaced ? !open || *replaced == 0 : open) && start.operand(1) == end.operand(1),
             *strips_.node, "its gate and its exclusions do not follow from the pair of types");
      if (neighbor == padding()) return;
      start = start.operand(0);
    }
    const Run strip = looked_up(start, traced_.channels);
    const auto [known, is_new] = inputs_.strips.emplace(neighbor, strip);
    expect(known->second == strip, *strip.node, "its rows are not looked up by the pair of types");
    if (is_new && !strip.node->known) check_vectors(expect_network(graph_, strip).input, neighbor);
  }

  /// Checks the gate of one slot and notes its radius. False if an exclusion has set it to zero.
  bool trace_gate(long slot, Element gate) {
    static const Formula formula = make_gate_formula();
    gate = graph_.origin(gate);
    const Node& node = *gate.node;
    bool open = true;
    if (node.op == Op::mul && node.input(1).known) {
      const double mask = graph_.value(gate.operand(1));
      expect(mask == 0 || mask == 1, node, "it scales the gate of se_atten");
      open = mask == 1;
      gate = gate.operand(0);
    }
    const std::optional<Bindings> bindings = formula.match(graph_, gate);
    expect(bindings.has_value(), node, "the gate of se_atten was expected here");
    const auto [radius, r0, dstd, davg, unused] = *bindings;
    const auto statistic = [&](std::size_t input) {
      return graph_.value({environment_.inputs[input], 4 * (type_ * slots_ + slot)});
    };
    if (!inputs_.gate_radius) inputs_.gate_radius = graph_.value(radius);
    expect(graph_.origin(r0) == rows_of(environment_, 4)[4 * slot] &&
               graph_.value(davg) == statistic(5) && graph_.value(dstd) == statistic(6) &&
               graph_.value(radius) == *inputs_.gate_radius,
           node, "its gate does not follow from the slot's distance alone");
    return open;
  }

  void check_presence(long slot, int neighbor, bool excluded) {
    const Node& node = *traced_.attention.presence;
    const Element presence = rows_of(node, 1)[slot];
    // The gate of an empty slot is zero by its formula.
    const bool smooth = traced_.attention.smooth;
    const double seen = smooth ? (trace_gate(slot, presence) ? 1 : 0) : graph_.value(presence);
    expect(!excluded || seen == 0, node,
           "attention layers with exclude_types are not supported in the form of DeePMD-kit 2, "
           "where an excluded neighbour still takes part in them");
    expect(seen == (!excluded && (smooth || neighbor != padding()) ? 1 : 0), node,
           "it does not say which slots have a neighbour");
  }

  Graph& graph_;
  int type_;
  Run rows_;
  long slots_;
  TracedDescriptor& traced_;
  TypeInputs& inputs_;
  const Node& environment_;
  bool one_block_;
  Run net_input_;
  Run strips_;  ///< (slots, channels), in the strip modes
  bool gated_ = false;
  std::map<int, std::optional<double>> replaced_by_type_;
};

}  // namespace

bool takes_type_vectors(Graph& graph, Run embeddings) {
  const Node& node = unwrapped(*embeddings.node);
  if (node.op == Op::table_atten || match_strip_product(graph, node)) return true;
  if (node.op == Op::concat) return false;
  const std::optional<AppliedNetwork> network = match_network(graph, embeddings);
  return network && network->layers[0].inputs() > 1 && network->input.node->op == Op::concat;
}

void trace_typed_embedding(Graph& graph, int type, Run rows, Run embeddings,
                           TracedDescriptor& traced) {
  SlotTracer(graph, type, rows, traced).trace(embeddings);
}

}  // namespace dptab::io::detail::pb
