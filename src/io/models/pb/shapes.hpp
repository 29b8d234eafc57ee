#pragma once

// The shape of each op's result, and where in its operands each of its values comes from.

#include <algorithm>

#include "io/models/pb/graph.hpp"

namespace dptab::io::detail::pb {

inline constexpr long max_rank = 8;
inline constexpr long max_size = 1L << 40;

/// Refuses an op that the reader does not know, or the wrong number of inputs.
Op op_of(const Node& node);

/// Sets `shape` and what else the op needs to find its operands, once its inputs have theirs.
void infer_shape(Graph& graph, Node& node);

// Its cases that rearrange or repeat values.
void infer_reshape(Graph& graph, Node& node);
void infer_slice(Graph& graph, Node& node);
void infer_strided_slice(Graph& graph, Node& node);
void infer_tile_or_transpose(Graph& graph, Node& node);
void infer_concat(Graph& graph, Node& node);
void infer_pack(Node& node);
void infer_squeeze(Node& node);
void infer_broadcast(Node& node);
void infer_broadcast_to(Graph& graph, Node& node);

inline void expect_fit(bool holds, const Node& node) {
  expect(holds, node, "its operands do not fit it");
}

inline long rank(const Node& node) { return static_cast<long>(node.shape.size()); }

/// The product of the extents but those of 0, as Reshape takes it. It bounds every stride.
inline long nonzero_size(const Node& node, const Shape& shape) {
  long size = 1;
  for (const long extent : shape) {
    expect_fit(extent >= 0, node);
    expect(extent <= max_size / size, node, "it is too large");
    size *= std::max(extent, 1L);
  }
  return size;
}

inline bool has_zero(const Shape& shape) { return std::count(shape.begin(), shape.end(), 0) > 0; }

/// An operand that holds a number for each axis.
inline Shape integers(Graph& graph, const Node& node, std::size_t input) {
  const Node& list = node.input(input);
  expect_fit(list.size <= max_rank, node);
  Shape result;
  for (long i = 0; i < list.size; ++i) result.push_back(graph.integer({&list, i}));
  return result;
}

inline long scalar(Graph& graph, const Node& node, std::size_t input) {
  expect_fit(node.input(input).size == 1, node);
  return graph.integer({&node.input(input), 0});
}

/// A negative axis counts from the end.
inline long axis_among(long axes, long axis, const Node& node) {
  expect_fit(axis >= -axes && axis < axes, node);
  return axis < 0 ? axis + axes : axis;
}

}  // namespace dptab::io::detail::pb
