// The shapes and index maps of the ops that rearrange or repeat values.

#include "io/models/pb/shapes.hpp"

namespace dptab::io::detail::pb {
namespace {

IndexMap whole(const Node& input) {
  IndexMap map{0, std::vector<IndexMap::Axis>(input.shape.size())};
  for (long axis = rank(input) - 1, stride = 1; axis >= 0; stride *= input.shape[axis--]) {
    map.axes[axis] = {input.shape[axis], input.shape[axis], stride};
  }
  return map;
}

void set_view(Node& node, const IndexMap& map) {
  for (const IndexMap::Axis& axis : map.axes) node.shape.push_back(axis.extent);
  node.maps = {map};
}

void cut(const Node& node, IndexMap& map, long axis, long begin, long end) {
  expect_fit(begin >= 0 && begin <= end && end <= map.axes[axis].extent, node);
  map.offset += begin * map.axes[axis].stride;
  map.axes[axis].extent = end - begin;
}

/// Repeats the axes of `input` that have one value, to fill the shape of `node`.
void add_broadcast_map(Node& node, const Node& input) {
  IndexMap& map = node.maps.emplace_back(whole(input));
  for (long axis = 0; axis < rank(input); ++axis) {
    map.axes[axis].extent = node.shape[rank(node) - rank(input) + axis];
    expect_fit(input.shape[axis] == 1 || input.shape[axis] == map.axes[axis].extent, node);
  }
}

}  // namespace

void infer_reshape(Graph& graph, Node& node) {
  const Node& input = node.input(0);
  node.shape = integers(graph, node, 1);
  if (const auto free = std::find(node.shape.begin(), node.shape.end(), -1);
      free != node.shape.end()) {
    *free = 1;
    const long size = has_zero(node.shape) ? nonzero_size(node, input.shape) : input.size;
    *free = size / nonzero_size(node, node.shape);
  }
  expect_fit(input.size == (has_zero(node.shape) ? 0 : nonzero_size(node, node.shape)), node);
}

void infer_slice(Graph& graph, Node& node) {
  IndexMap map = whole(node.input(0));
  const Shape begin = integers(graph, node, 1), count = integers(graph, node, 2);
  expect_fit(begin.size() == map.axes.size() && count.size() == map.axes.size(), node);
  for (long axis = 0; axis < rank(node.input(0)); ++axis) {
    const long end = count[axis] == -1 ? map.axes[axis].extent : begin[axis] + count[axis];
    cut(node, map, axis, begin[axis], end);
  }
  set_view(node, map);
}

void infer_strided_slice(Graph& graph, Node& node) {
  IndexMap map = whole(node.input(0));
  const Shape begin = integers(graph, node, 1), end = integers(graph, node, 2);
  expect_fit(end.size() == begin.size() && integers(graph, node, 3) == Shape(begin.size(), 1) &&
                 node.def->integer("ellipsis_mask") == 0,
             node);
  long axis = 0;
  for (std::size_t entry = 0; entry < begin.size(); ++entry) {
    const auto in = [&](const char* mask) { return (node.def->integer(mask) >> entry & 1) != 0; };
    if (in("new_axis_mask")) {
      map.axes.insert(map.axes.begin() + axis++, {1, 1, 0});
      continue;
    }
    expect_fit(axis < static_cast<long>(map.axes.size()), node);
    const long extent = map.axes[axis].extent;
    const auto place = [&](long at) { return std::clamp(at < 0 ? at + extent : at, 0L, extent); };
    if (in("shrink_axis_mask")) {
      cut(node, map, axis, place(begin[entry]), place(begin[entry]) + 1);
      map.axes.erase(map.axes.begin() + axis);
    } else {
      cut(node, map, axis++, in("begin_mask") ? 0 : place(begin[entry]),
          in("end_mask") ? extent : place(end[entry]));
    }
  }
  set_view(node, map);
}

void infer_tile_or_transpose(Graph& graph, Node& node) {
  const IndexMap input = whole(node.input(0));
  const Shape by_axis = integers(graph, node, 1);
  expect_fit(by_axis.size() == input.axes.size(), node);
  IndexMap map;
  for (std::size_t axis = 0; axis < by_axis.size(); ++axis) {
    if (node.op == Op::tile) {
      map.axes.push_back(input.axes[axis]);
      nonzero_size(node, {map.axes[axis].extent, by_axis[axis]});
      map.axes[axis].extent *= by_axis[axis];
    } else {
      expect_fit(std::count(by_axis.begin(), by_axis.end(), static_cast<long>(axis)) == 1, node);
      map.axes.push_back(input.axes[axis_among(rank(node.input(0)), by_axis[axis], node)]);
    }
  }
  set_view(node, map);
}

void infer_concat(Graph& graph, Node& node) {
  const long axis = scalar(graph, node, node.inputs.size() - 1);
  node.inputs.pop_back();
  expect_fit(!node.inputs.empty(), node);
  node.axis = axis_among(rank(node.input(0)), axis, node);
  node.shape = node.input(0).shape;
  node.shape[node.axis] = 0;
  for (const Node* input : node.inputs) {
    expect_fit(rank(*input) == rank(node), node);
    Shape joined = input->shape;
    joined[node.axis] = node.shape[node.axis] += input->shape[node.axis];
    // TensorFlow leaves empty operands unchecked.
    expect_fit((joined == node.shape || input->size == 0) && joined[node.axis] <= max_size, node);
    if (joined != node.shape) node.shape[node.axis] -= input->shape[node.axis];
  }
}

void infer_pack(Node& node) {
  node.shape = node.input(0).shape;
  for (const Node* input : node.inputs) expect_fit(input->shape == node.shape, node);
  expect_fit(node.def->integer("axis") == 0, node);
  node.shape.insert(node.shape.begin(), static_cast<long>(node.inputs.size()));
}

void infer_squeeze(Node& node) {
  const Shape axes = node.def->integers("squeeze_dims");
  node.shape = node.input(0).shape;
  expect_fit(axes.size() == 1, node);
  const long axis = axis_among(rank(node), axes[0], node);
  expect_fit(node.shape[axis] == 1, node);
  node.shape.erase(node.shape.begin() + axis);
}

void infer_broadcast_to(Graph& graph, Node& node) {
  node.shape = integers(graph, node, 1);
  expect_fit(rank(node.input(0)) <= rank(node), node);
  add_broadcast_map(node, node.input(0));
}

void infer_broadcast(Node& node) {
  for (const Node* input : node.inputs) {
    if (rank(*input) > rank(node))
      node.shape.insert(node.shape.begin(), rank(*input) - rank(node), 1);
    for (long axis = 0; axis < rank(*input); ++axis) {
      long& extent = node.shape[rank(node) - rank(*input) + axis];
      if (extent == 1) extent = input->shape[axis];
    }
  }
  for (const Node* input : node.inputs) {
    // The first Select and the sums of many do not broadcast in this way.
    if (node.def->op == "Select" || node.inputs.size() > 3) {
      expect_fit(input->shape == node.shape, node);
    }
    add_broadcast_map(node, *input);
  }
}

}  // namespace dptab::io::detail::pb
