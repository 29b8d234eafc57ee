// The formulas of se_e2_a, se_r and se_e3, from their results back to the environment matrix.

#include <algorithm>

#include "io/models/pb/descriptors.hpp"
#include "io/models/pb/formula.hpp"
#include "io/models/pb/networks.hpp"

namespace dptab::io::detail::pb {
namespace {

using potential::DescriptorKind;

/// The values of operand `input` that belong to the same atom as `result`, all of one atom's.
Run operand_of_atom(Run result, std::size_t input) {
  const Node& node = *result.node;
  expect(result.count == node.size / node.shape[0] && result.first % result.count == 0, node,
         "only a part of an atom's values is used");
  const long count = node.input(input).size / node.shape[0];
  return {node.inputs[input], result.first / result.count * count, count};
}

class Tracer {
 public:
  Tracer(Graph& graph, int type) : graph_(graph), type_(type) {}

  /// D = Bᵀ · (the first columns of B), where B sums Rᵀ · G over the blocks.
  TracedDescriptor se_a(Run columns) {
    const Product square(columns);
    const Node& node = *columns.node;
    expect(square.inner == 4 && square.left_transposed && square.columns <= square.rows, node,
           "it is not the product that se_e2_a takes");
    traced_.channels = square.rows;
    traced_.axis_neuron = square.columns;
    for (long c = 0; c < 4; ++c) {
      for (long axis = 0; axis < square.columns; ++axis) {
        expect(graph_.origin(square.right_at(c, axis)) == graph_.origin(square.left_at(axis, c)),
               node, "its second operand is not the start of its first");
      }
    }
    traced_.moments = graph_.origin(square.left);
    const Scaled mean = scaled(graph_, traced_.moments);
    traced_.divisor = 1 / mean.factor;
    for (const Run& term : terms_of(graph_, mean.run)) {
      if (!graph_.is_zero(term)) add_se_a_term(term);
    }
    return traced_;
  }

  /// D = (the mean of G over all slots) / 5
  TracedDescriptor se_r(const Scaled& mean) {
    const Node& node = *mean.run.node;
    expect(node.input(0).shape.size() == 3 && node.axis == 1 && is_rounded(mean.factor, 0.2) &&
               node.input(0).size > 0,
           node, "it is not the mean that se_r takes");
    traced_.kind = DescriptorKind::se_r;
    traced_.channels = mean.run.count;
    traced_.divisor = static_cast<double>(node.input(0).shape[1]);
    for (const Run& part : graph_.origins(operand_of_atom(mean.run, 0))) {
      expect(part.count % traced_.channels == 0, node, "it mixes channels");
      if (graph_.is_zero(part)) continue;
      const Run input = embedding_input(part, part.node->op == Op::table_r);
      add_block(*part.node, trace_slots(graph_, type_, input, radial));
    }
    return traced_;
  }

  /// D sums q · G(q) over the pairs of slots of two blocks, where q is the product of their rows.
  TracedDescriptor se_e3(Run columns) {
    traced_.kind = DescriptorKind::se_e3;
    traced_.channels = columns.count;
    for (const Run& term : terms_of(graph_, columns)) add_se_e3_term(scaled(graph_, term));
    return traced_;
  }

 private:
  /// The one number for each row of `rows` that a network or a table turns into that row.
  Run embedding_input(Run rows, bool is_table) {
    if (is_table) {
      expect(rows.node->shape.back() == traced_.channels, *rows.node, "it has the wrong width");
      return operand_of_atom(rows, 2);
    }
    return expect_embedding(graph_, rows, traced_.channels).input;
  }

  void use_environment(const Slots& slots) {
    const Node& environment = *slots.environment;
    const Op op = traced_.kind == DescriptorKind::se_r ? Op::environment_r : Op::environment_a;
    if (traced_.environment == nullptr) traced_.environment = &environment;
    expect(traced_.environment == &environment && environment.op == op, environment,
           "it does not belong to the descriptor that uses it");
  }

  void add_embedding(int index, const Node& embedding) {
    expect(traced_.embeddings.emplace(index, &embedding).second, embedding,
           "its slots have another embedding already");
  }

  void add_block(const Node& embedding, const Slots& slots) {
    use_environment(slots);
    const std::optional<int> block = block_of(slots);
    expect(block.has_value(), embedding, "its slots are not those of one type");
    const std::optional<double> replaced = slots.replaced[0];
    expect(std::count(slots.replaced.begin(), slots.replaced.end(), replaced) == slots.count() &&
               replaced.value_or(0) == 0,
           embedding, "its slots are not excluded as a whole");
    if (replaced) traced_.masked.insert(*block);
    add_embedding(*block, embedding);
  }

  void add_se_a_term(Run term) {
    const Node& node = *term.node;
    Run rows, embeddings = term;
    if (node.op == Op::table_a || node.op == Op::table_atten) {
      rows = operand_of_atom(term, 3);
    } else {
      const Product product(term);
      expect(product.rows == 4 && product.left_transposed && !product.right_transposed, node,
             "it is not the sum over slots that se_e2_a takes");
      rows = product.left;
      embeddings = product.right;
    }
    if (rows.count == 0) return;
    const Slots slots = trace_slots(graph_, type_, rows, all_four);
    if (slots.environment->op == Op::environment_mixed || takes_type_vectors(graph_, embeddings)) {
      expect(traced_.environment == nullptr && slots.count() == slots.environment->slots(), node,
             "it does not sum over all slots once");
      traced_.environment = slots.environment;
      return trace_typed_embedding(graph_, type_, rows, embeddings, traced_);
    }
    expect(!traced_.type_inputs, node, "it does not sum over all slots once");
    // Up to DeePMD-kit 1.2 one product takes the embeddings of all blocks.
    long next = slots.first;
    for (const Run& part : graph_.origins(embeddings)) {
      const Slots block =
          trace_slots(graph_, type_, embedding_input(part, node.op == Op::table_a), radial);
      expect(block.first == next && slots.contains(block), *part.node,
             "it embeds other slots than it is multiplied with");
      next += block.count();
      add_block(*part.node, block);
    }
  }

  void add_se_e3_term(const Scaled& term) {
    const Node& node = *term.run.node;
    Run q, embeddings = term.run;
    if (node.op == Op::table_e3) {
      q = operand_of_atom(term.run, 3);
    } else {
      const Product sum(term.run);
      expect(sum.rows == 1 && !sum.right_transposed, node, "it is not the sum that se_e3 takes");
      q = sum.left;
      embeddings = sum.right;
    }
    expect(q.count > 0, node, "it sums over no pairs");
    q = graph_.origin(q);
    embeddings = graph_.origin(embeddings);
    expect(graph_.origin(embedding_input(embeddings, node.op == Op::table_e3)) == q, node,
           "it embeds other pairs than it is multiplied with");

    const Product pairs(q);
    expect(pairs.inner == 3 && is_rounded(term.factor, 1 / static_cast<double>(q.count)), node,
           "it is not the mean over pairs that se_e3 takes");
    const int u = se_e3_block(node, pairs.rows, [&](long j, int c) { return pairs.left_at(j, c); });
    const int v =
        se_e3_block(node, pairs.columns, [&](long k, int c) { return pairs.right_at(c, k); });
    expect(u <= v, node, misplaced_pairs);
    add_embedding(u + graph_.types() * v, *embeddings.node);
  }

  int se_e3_block(const Node& term, long count, const SlotValue& at) {
    const Slots slots = trace_slots(graph_, type_, count, angular, at);
    use_environment(slots);
    expect(std::count(slots.replaced.begin(), slots.replaced.end(), std::nullopt) == count, term,
           "se_e3 has no exclusions");
    const std::optional<int> block = block_of(slots);
    expect(block.has_value(), term, misplaced_pairs);
    return *block;
  }

  static constexpr const char* misplaced_pairs =
      "its se_e3 pairs the slots of the wrong types, a fault of DeePMD-kit up to 2.0.0; retrain it";

  Graph& graph_;
  int type_;
  TracedDescriptor traced_;
};

}  // namespace

TracedDescriptor trace_descriptor(Graph& graph, int type, Run columns) {
  if (graph.is_zero(columns)) return {};
  Tracer tracer(graph, type);
  if (columns.node->is_product()) return tracer.se_a(columns);
  if (columns.node->op == Op::add) return tracer.se_e3(columns);
  const Scaled inner = scaled(graph, columns);
  return inner.run.node->op == Op::mean ? tracer.se_r(inner) : tracer.se_e3(columns);
}

}  // namespace dptab::io::detail::pb
