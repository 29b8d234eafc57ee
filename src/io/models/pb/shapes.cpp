#include "io/models/pb/shapes.hpp"

#include <dptab/potential/model.hpp>
#include <string>
#include <utility>

namespace dptab::io::detail::pb {
namespace {

void infer_constant(Node& node) {
  node.tensor = node.def->tensor();
  node.shape = node.tensor.shape;
  const DataType type = node.tensor.type;
  expect(type == DataType::float32 || type == DataType::float64 || type == DataType::int32 ||
             type == DataType::int64 || type == DataType::boolean,
         node, "its type is not supported; 16-bit floats (mixed_precision) are not");
  const long size = has_zero(node.shape) ? 0 : nonzero_size(node, node.shape);
  expect(node.tensor.raw.empty() ? static_cast<long>(node.tensor.list.size()) <= size
                                 : node.tensor.raw_size() == size,
         node, "its values do not fit its shape");
}

void infer_product(Node& node) {
  Shape left = node.input(0).shape, right = node.input(1).shape;
  ProductShape& product = node.product;
  const std::string_view equation = node.op == Op::einsum ? node.def->text("equation") : "";
  const bool over_pairs = equation == "ijk,ijkm->im";
  if (over_pairs) {
    expect_fit(left.size() == 3 && right.size() == 4 && left[1] == right[1], node);
    left = {left[0], 1, left[1] * left[2]};
    right = {right[0], right[1] * right[2], right[3]};
  } else if (node.op == Op::einsum) {
    expect(equation == "ijm,ikm->ijk", node, "dptab does not know its equation");
    product.right_transposed = true;
  } else {
    product.left_transposed = node.def->integer(node.op == Op::matmul ? "transpose_a" : "adj_x");
    product.right_transposed = node.def->integer(node.op == Op::matmul ? "transpose_b" : "adj_y");
  }
  const std::size_t axes = node.op == Op::matmul ? 2 : 3;
  expect_fit(left.size() == axes && right.size() == axes, node);
  if (product.left_transposed) std::swap(left[axes - 2], left[axes - 1]);
  if (product.right_transposed) std::swap(right[axes - 2], right[axes - 1]);
  product.rows = left[axes - 2];
  product.inner = left[axes - 1];
  product.columns = right[axes - 1];
  // A block without slots loses its number of atoms in a reshape.
  expect_fit(
      right[axes - 2] == product.inner && (axes == 2 || left[0] == right[0] || product.inner == 0),
      node);
  node.shape = left;
  node.shape.back() = product.columns;
  if (over_pairs) node.shape.erase(node.shape.begin() + 1);
}

void infer_environment(const Graph& graph, Node& node) {
  const Node& mean = node.input(5);
  expect_fit(rank(mean) == 2 && mean.shape[0] == graph.types() && mean.size > 0 &&
                 node.input(6).shape == mean.shape,
             node);
  long slots = 0;
  for (const long block : node.def->integers(node.op == Op::environment_r ? "sel" : "sel_a")) {
    if (block < 0 || block > potential::max_slots - slots) {
      refuse(node, "the sum of sel must be between 1 and " + std::to_string(potential::max_slots));
    }
    node.sel.push_back(static_cast<int>(block));
    slots += block;
  }
  const std::size_t blocks = node.op == Op::environment_mixed ? 1 : graph.types();
  expect(node.sel.size() == blocks && slots * node.components() == mean.shape[1], node,
         "its sel does not fit its statistics");
  node.shape = {1, graph.atoms() * mean.shape[1]};
}

void infer_table(Node& node) {
  const long channels = node.def->integer("last_layer_size");
  expect_fit(channels > 0 && channels <= potential::max_embedding_width, node);
  const Node& rows = node.input(node.op == Op::table_r ? 2 : 3);
  expect_fit(rank(rows) == (node.op == Op::table_r ? 2 : 3), node);
  if (node.op == Op::table_r) {
    node.shape = {rows.shape[0], rows.shape[1], channels};
  } else if (node.op == Op::table_e3) {
    expect_fit(node.input(2).size == rows.size, node);
    node.shape = {rows.shape[0], channels};
  } else {
    expect_fit(rows.shape[2] == 4 && 4 * node.input(2).size == rows.size, node);
    expect_fit(node.op == Op::table_a || node.input(4).size == node.input(2).size * channels, node);
    node.shape = {rows.shape[0], 4, channels};
  }
}

void infer_reduction(Graph& graph, Node& node) {
  node.shape = node.input(0).shape;
  node.axis = axis_among(rank(node), scalar(graph, node, 1), node);
  node.span = std::exchange(node.shape[node.axis], 1);
  if (node.def->integer("keep_dims") == 0) node.shape.erase(node.shape.begin() + node.axis);
}

/// Keras normalises rows as the channels of a batch of one, with a scale of 1 and no shift.
void infer_layer_norm(Graph& graph, Node& node) {
  const auto is_filled_with = [&](const Node& vector, double number) {
    return vector.op == Op::fill && graph.value({&vector, 0}) == number;
  };
  node.shape = node.input(0).shape;
  expect(rank(node) == 4 && node.shape[0] == 1 && node.shape[3] == 1 &&
             node.def->text("data_format") == "NCHW" && node.def->integer("is_training") != 0 &&
             is_filled_with(node.input(1), 1) && is_filled_with(node.input(2), 0),
         node, "it is not a layer normalization");
  node.span = node.shape[2];
  node.inputs.resize(1);
}

/// The places in a mask that are true. They pick the atoms of the types that have a tensor.
void infer_where(Graph& graph, Node& node) {
  expect_fit(rank(node.input(0)) == 1, node);
  const std::vector<double> mask = graph.values(node.input(0));
  for (std::size_t place = 0; place < mask.size(); ++place) {
    if (mask[place] != 0) node.tensor.list.push_back(static_cast<double>(place));
  }
  node.shape = {static_cast<long>(node.tensor.list.size()), 1};
}

void infer_diagonal(Graph& graph, Node& node) {
  // The later versions of the op can also fill other diagonals, of matrices that are not square.
  constexpr long plain_options[] = {0, -1, -1, 0};
  for (std::size_t i = 1; i < node.inputs.size(); ++i) {
    expect_fit(scalar(graph, node, i) == plain_options[i - 1], node);
  }
  node.shape = node.input(0).shape;
  expect_fit(rank(node) > 0, node);
  node.shape.push_back(node.input(0).shape.back());
}

void infer_by_op(Graph& graph, Node& node) {
  if (node.is_reduction()) return infer_reduction(graph, node);
  if (node.is_product()) return infer_product(node);
  if (node.is_environment()) return infer_environment(graph, node);
  if (node.is_table()) return infer_table(node);
  switch (node.op) {
    case Op::placeholder:
      break;
    case Op::neighbor_offsets:
    case Op::neighbor_list:
    case Op::neighbor_types:
    case Op::neighbor_mask:
      node.shape = {1, graph.atoms() * node.input(0).slots()};
      if (node.op == Op::neighbor_offsets) node.shape[1] *= 3;
      break;
    case Op::soft_minimum:
    case Op::pair_table:
      node.shape = {1, graph.atoms()};
      break;
    case Op::range:
      expect_fit(scalar(graph, node, 0) == 0 && scalar(graph, node, 2) == 1, node);
      node.shape = {scalar(graph, node, 1)};
      break;
    case Op::where:
      return infer_where(graph, node);
    case Op::diagonal:
      return infer_diagonal(graph, node);
    case Op::squeeze:
      return infer_squeeze(node);
    case Op::broadcast:
      return infer_broadcast_to(graph, node);
    case Op::constant:
      return infer_constant(node);
    case Op::shape:
      node.shape = {rank(node.input(0))};
      break;
    case Op::fill:
      expect_fit(node.input(1).size == 1, node);
      node.shape = integers(graph, node, 0);
      break;
    case Op::one_hot:
      expect_fit(rank(node.input(0)) == 1 && node.def->integer("axis") != 0 &&
                     node.input(2).size == 1 && node.input(3).size == 1,
                 node);
      node.shape = {node.input(0).size, scalar(graph, node, 1)};
      break;
    case Op::reshape:
      return infer_reshape(graph, node);
    case Op::expand_dims:
      node.shape = node.input(0).shape;
      node.axis = axis_among(rank(node) + 1, scalar(graph, node, 1), node);
      node.shape.insert(node.shape.begin() + node.axis, 1);
      break;
    case Op::slice:
      return infer_slice(graph, node);
    case Op::strided_slice:
      return infer_strided_slice(graph, node);
    case Op::tile:
    case Op::transpose:
      return infer_tile_or_transpose(graph, node);
    case Op::concat:
      return infer_concat(graph, node);
    case Op::pack:
      return infer_pack(node);
    case Op::gather:
      expect_fit(rank(node.input(0)) > 0 && scalar(graph, node, 2) == 0 && node.input(1).known &&
                     node.def->integer("batch_dims") == 0,
                 node);
      node.shape = node.input(1).shape;
      node.shape.insert(node.shape.end(), node.input(0).shape.begin() + 1,
                        node.input(0).shape.end());
      break;
    case Op::softmax:
      node.shape = node.input(0).shape;
      expect_fit(rank(node) > 0, node);
      node.span = node.shape.back();
      break;
    case Op::layer_norm:
      return infer_layer_norm(graph, node);
    default:
      infer_broadcast(node);
  }
}

}  // namespace

void infer_shape(Graph& graph, Node& node) {
  infer_by_op(graph, node);
  expect(rank(node) <= max_rank, node, "it has too many axes");
  const long size = nonzero_size(node, node.shape);
  node.size = has_zero(node.shape) ? 0 : size;
}

}  // namespace dptab::io::detail::pb
