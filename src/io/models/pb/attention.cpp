#include "io/models/pb/attention.hpp"

#include <algorithm>
#include <cmath>

#include "io/models/pb/formula.hpp"

namespace dptab::io::detail::pb {
namespace {

Formula variable(int index) { return Formula::variable(index); }

/// The layers treat all atoms and slots alike, so the formulas are matched at one place: where the
/// last slot of the second atom attends to its first. A mix-up of the axes would show there.
class Matcher {
 public:
  Matcher(Graph& graph, long slots, long channels)
      : graph_(graph), slots_(slots), channels_(channels) {}

  AttentionNodes match(const Node& embeddings) {
    nodes_.input = &embeddings;
    AttentionLayerNodes layer;
    while (const Node* sum = match_norm(*nodes_.input, layer)) {
      expect(nodes_.layers.size() < potential::max_layers, embeddings, "it has too many layers");
      nodes_.input = &match_update(*sum, layer);
      nodes_.layers.push_back(layer);
    }
    std::reverse(nodes_.layers.begin(), nodes_.layers.end());
    return nodes_;
  }

 private:
  long row() const { return 2 * slots_ - 1; }
  long column() const { return slots_; }

  /// The node that has `element` at the start of the matched row, among rows of `width` values.
  const Node& rows_at(Element element, long width, long at) const {
    expect(element.node->size == graph_.atoms() * slots_ * width && element.index == at * width,
           *element.node, "it does not have a row for each slot where the attention needs one");
    return *element.node;
  }
  const Node& rows_at(Element element, long width) const { return rows_at(element, width, row()); }

  std::optional<Bindings> match_row(const Formula& formula, const Node& node, long width) const {
    const Element start{&node, row() * width};
    rows_at(start, width);
    return formula.match(graph_, start);
  }

  double number(Element element) const {
    expect(element.node->size == 1, *element.node, "one number was expected here");
    return graph_.value(element);
  }

  const Node* channel_vector(Element element) const {
    expect(element.node->size == channels_ && element.index == 0, *element.node,
           "a number for each channel was expected here");
    return element.node;
  }

  /// Returns what is normalised, or null if `node` is no layer normalization.
  const Node* match_norm(const Node& node, AttentionLayerNodes& layer) const {
    const Formula x = variable(0), scale = variable(1), shift = variable(2), epsilon = variable(3);
    const auto mean = [&](const Formula& f) { return Formula::over_rows(Op::mean, f, channels_); };
    const Formula deviation = apply(Op::sqrt, mean(apply(Op::square, x - mean(x))) + epsilon);
    // The forces lose nothing by the stopped gradient, as the variance is least at the mean.
    const Formula keras_variance =
        mean(apply(Op::squared_difference, x, apply(Op::stop_gradient, mean(x))));
    const Formula gain = apply(Op::rsqrt, keras_variance + epsilon) * scale;
    const Formula spellings[] = {
        (x - mean(x)) / deviation * scale + shift,
        // DeePMD-kit 2 has those of Keras: for float32, and for float64.
        Formula::over_rows(Op::layer_norm, x, channels_) * scale + shift,
        x * gain + (shift - mean(x) * gain),
    };
    for (const Formula& spelling : spellings) {
      const std::optional<Bindings> bindings = match_row(spelling, node, channels_);
      if (!bindings) continue;
      layer.norm_scale = channel_vector((*bindings)[1]);
      layer.norm_shift = channel_vector((*bindings)[2]);
      layer.norm_epsilon = (*bindings)[3].node != nullptr
                               ? number((*bindings)[3])
                               : unwrapped(unwrapped(node.input(0)).input(0)).def->real("epsilon");
      return &rows_at((*bindings)[0], channels_);
    }
    return nullptr;
  }

  /// Returns the rows that `node` scales to unit length.
  const Node& match_unit(const Node& node, long width) {
    const Formula x = variable(0);
    const Formula squared = Formula::over_rows(Op::sum, apply(Op::square, x), width);
    const auto bindings =
        match_row(x * apply(Op::rsqrt, apply(Op::maximum, squared, variable(1))), node, width);
    expect(bindings.has_value(), node, "vectors of unit length were expected here");
    const double floor = number((*bindings)[1]);
    if (nodes_.squared_floor == 0) nodes_.squared_floor = floor;
    expect(floor > 0 && floor == nodes_.squared_floor, node, "its least length is its own");
    return rows_at((*bindings)[0], width);
  }

  /// Checks that `node` multiplies each atom's (slots, inner) and (inner, columns) matrices.
  void expect_product(const Node& node, long inner, long columns, bool right_transposed) const {
    const ProductShape& product = node.product;
    expect(node.op == Op::batch_matmul && node.shape[0] == graph_.atoms() &&
               product.rows == slots_ && product.inner == inner && product.columns == columns &&
               !product.left_transposed && product.right_transposed == right_transposed,
           node, "it is not the product that the attention takes");
  }

  /// Returns the g of g + output(weights · values).
  const Node& match_update(const Node& sum, AttentionLayerNodes& layer) {
    const auto terms = match_row(variable(0) + variable(1), sum, channels_);
    expect(terms.has_value(), sum, "the sum of an attention layer was expected here");
    const Node& input = rows_at((*terms)[0], channels_);
    layer.output = expect_linear_layer(graph_, rows_at((*terms)[1], channels_));
    const long width = layer.output.inputs();
    const Node& mixed = *layer.output.input;
    expect_product(mixed, slots_, width, false);
    const Node& scores = match_weights(unwrapped(mixed.input(0)), layer);
    expect_product(scores, width, slots_, true);

    const Node& queries = unwrapped(scores.input(0));
    const auto quotient = match_row(variable(0) / variable(1), queries, width);
    expect(quotient.has_value(), queries, "scaled queries were expected here");
    layer.scaling = 1 / number((*quotient)[1]);
    const auto projection = [&](const Node& unit) {
      const LayerNodes nodes = expect_linear_layer(graph_, match_unit(unwrapped(unit), width));
      expect(nodes.input == &input && nodes.inputs() == channels_, unit,
             "it does not follow from the layer's input");
      return nodes;
    };
    layer.query = projection(rows_at((*quotient)[0], width));
    layer.key = projection(scores.input(1));
    layer.value = projection(mixed.input(1));
    return input;
  }

  /// Notes a node that all layers share, or all lack.
  void share(const Node*& shared, const Node* own, const Node& user) const {
    expect(nodes_.layers.empty() || shared == own, user, "the attention layers are not alike");
    shared = own;
  }

  /// Returns the products of queries and keys that the weights follow from.
  const Node& match_weights(const Node& weights, AttentionLayerNodes& layer) {
    const Node* node = &weights;
    const auto has_factor = [&] { return node->op == Op::mul && node->shape == weights.shape; };
    layer.diagonal_mask = nullptr;
    if (has_factor() && node->input(1).shape == Shape{slots_, slots_}) {
      layer.diagonal_mask = &node->input(1);
      node = &unwrapped(node->input(0));
    }
    const Node* directions = nullptr;
    if (has_factor() && node->input(1).is_product()) {
      const Node& cosines = node->input(1);
      expect_product(cosines, 3, slots_, true);
      expect(cosines.inputs[0] == cosines.inputs[1], cosines, "cosines were expected here");
      directions = &match_unit(unwrapped(cosines.input(0)), 3);
      node = &unwrapped(node->input(0));
    }
    share(nodes_.directions, directions, weights);

    const Formula z = variable(0), j = variable(1), k = variable(2);
    const auto softmax = [&](const Formula& f) {
      return Formula::over_rows(Op::softmax, f, slots_);
    };
    auto bindings = match_row(softmax((z + 20) * k * j - 20) * k * j, *node, slots_);
    const bool smooth = bindings.has_value();
    if (!smooth) bindings = match_row(softmax(z * k + -0x1p33 * (1 - k)) * j, *node, slots_);
    expect(bindings && (nodes_.layers.empty() || nodes_.smooth == smooth) &&
               &rows_at((*bindings)[1], 1) == &rows_at((*bindings)[2], 1, column()),
           *node, "the weights of an attention layer were expected here");
    nodes_.smooth = smooth;
    share(nodes_.presence, (*bindings)[1].node, weights);
    return rows_at((*bindings)[0], slots_);
  }

  Graph& graph_;
  long slots_;
  long channels_;
  AttentionNodes nodes_;
};

void check_diagonal_mask(Graph& graph, const Node& mask) {
  const long slots = mask.shape[0];
  for (long i = 0; i < mask.size; ++i) {
    expect(graph.value({&mask, i}) == (i / slots == i % slots ? 0 : 1), mask,
           "it masks other weights than those of a slot for itself");
  }
}

}  // namespace

AttentionNodes match_attention(Graph& graph, const Node& embeddings, long slots, long channels) {
  return Matcher(graph, slots, channels).match(embeddings);
}

potential::Attention read_attention(Graph& graph, const AttentionNodes& nodes) {
  potential::Attention attention;
  if (nodes.layers.empty()) return attention;
  attention.length_floor = std::sqrt(nodes.squared_floor);
  attention.dotr = nodes.directions != nullptr;
  attention.mask_diagonal = nodes.layers[0].diagonal_mask != nullptr;
  for (const AttentionLayerNodes& layer : nodes.layers) {
    expect(attention.mask_diagonal == (layer.diagonal_mask != nullptr), *layer.output.input,
           "the attention layers are not alike");
    if (attention.mask_diagonal) check_diagonal_mask(graph, *layer.diagonal_mask);
    attention.layers.push_back({read_layer(graph, layer.query), read_layer(graph, layer.key),
                                read_layer(graph, layer.value), read_layer(graph, layer.output),
                                graph.values(*layer.norm_scale), graph.values(*layer.norm_shift),
                                layer.norm_epsilon, layer.scaling});
  }
  return attention;
}

}  // namespace dptab::io::detail::pb
