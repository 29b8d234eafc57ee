// Follows values back through the ops that only move them, and computes those that are known.

#include <algorithm>
#include <cmath>

#include "io/models/pb/graph.hpp"

namespace dptab::io::detail::pb {
namespace {

/// The number of values from `axis` inward.
long inner_size(const Node& node, long axis) {
  long size = 1;
  for (std::size_t i = axis; i < node.shape.size(); ++i) size *= node.shape[i];
  return size;
}

bool moves_values(const Node& node) {
  return (node.op >= Op::identity && node.op <= Op::gather) ||
         (node.op == Op::select && node.input(0).known);
}

double combine(Op op, double a, double b) {
  switch (op) {
    case Op::sub:
      return a - b;
    case Op::mul:
    case Op::product:
      return a * b;
    case Op::div:
      return a / b;
    case Op::minimum:
      return std::min(a, b);
    case Op::maximum:
    case Op::largest:
      return std::max(a, b);
    case Op::less:
      return a < b ? 1 : 0;
    case Op::greater_equal:
      return a >= b ? 1 : 0;
    default:
      return a + b;
  }
}

}  // namespace

long IndexMap::operator()(long index) const {
  long result = offset;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    const long along = index % axis->extent;
    result += (along < axis->period ? along : along % axis->period) * axis->stride;
    index /= axis->extent;
  }
  return result;
}

Element Element::operand(std::size_t which) const {
  const Node* input = node->inputs[which];
  return {input, input->size == node->size ? index : node->maps[which](index)};
}

Element Element::term(long which) const {
  const long stride = inner_size(node->input(0), node->axis + 1);
  return {node->inputs[0], (index / stride * node->span + which) * stride + index % stride};
}

std::optional<Element> Graph::source(Element element) {
  spend_steps(1);
  const Node& node = *element.node;
  const long index = element.index;
  if (node.behind != nullptr) return Element{node.behind, index};
  if (!moves_values(node)) return std::nullopt;
  switch (node.op) {
    case Op::pack:
      return Element{node.inputs[index / node.input(0).size], index % node.input(0).size};
    case Op::select:
      return element.operand(value(element.operand(0)) != 0 ? 1 : 2);
    case Op::gather: {
      const long width = inner_size(node.input(0), 1);
      const long row = integer({node.inputs[1], index / width});
      expect(row >= 0 && row < node.input(0).shape[0], node, "an index is out of range");
      return Element{node.inputs[0], row * width + index % width};
    }
    case Op::concat: {
      const long width = inner_size(node, node.axis);
      long column = index % width;
      for (const Node* input : node.inputs) {
        const long part = input->size == 0 ? 0 : inner_size(*input, node.axis);
        if (column < part) return Element{input, index / width * part + column};
        column -= part;
        spend_steps(1);
      }
      refuse(node, "its operands do not fit it");
    }
    default:
      return Element{node.inputs[0], node.maps[0](index)};
  }
}

Element Graph::origin(Element element) {
  while (const std::optional<Element> before = source(element)) element = *before;
  return element;
}

std::vector<Run> Graph::origins(Run run) {
  run.node = &unwrapped(*run.node);
  if (!moves_values(*run.node)) return {run};
  std::vector<Run> runs;
  for (long i = 0; i < run.count; ++i) {
    const Element element = origin(run[i]);
    if (runs.empty() || runs.back()[runs.back().count] != element) {
      spend_values(3);
      runs.push_back({element.node, element.index, 0});
    }
    ++runs.back().count;
  }
  return runs;
}

Run Graph::origin(Run run) {
  const std::vector<Run> runs = origins(run);
  expect(runs.size() == 1, unwrapped(*run.node), "it mixes values that belong apart");
  return runs[0];
}

double Graph::value(Element element) {
  element = origin(element);
  const Node& node = *element.node;
  expect(node.known, node, "a constant was expected here");
  switch (node.op) {
    case Op::constant:
    case Op::where:
      return node.tensor.at(element.index);
    case Op::placeholder:
      return placeholder_value(element);
    case Op::neighbor_list:
    case Op::neighbor_types:
    case Op::neighbor_mask:
      return neighbor_value(element);
    case Op::range:
      return static_cast<double>(element.index);
    case Op::diagonal: {
      const long width = node.shape.back(), row = element.index / width;
      return row % width == element.index % width ? value({node.inputs[0], row}) : 0;
    }
    case Op::shape:
      return static_cast<double>(node.input(0).shape[element.index]);
    case Op::fill:
      return value({node.inputs[1], 0});
    case Op::zeros_like:
      return 0;
    case Op::one_hot: {
      const long hot = integer({node.inputs[0], element.index / node.shape[1]});
      return value({node.inputs[hot == element.index % node.shape[1] ? 2 : 3], 0});
    }
    case Op::neg:
      return -value(element.operand(0));
    case Op::sqrt:
      return std::sqrt(value(element.operand(0)));
    case Op::truncate:
      return std::trunc(value(element.operand(0)));
    case Op::nonzero:
      return value(element.operand(0)) != 0 ? 1 : 0;
    case Op::sum:
    case Op::largest:
    case Op::product:
      return reduced_value(element);
    default: {
      double result = value(element.operand(0));
      for (std::size_t i = 1; i < node.inputs.size(); ++i) {
        result = combine(node.op, result, value(element.operand(i)));
      }
      return result;
    }
  }
}

double Graph::reduced_value(Element element) {
  const Node& node = *element.node;
  expect(node.span > 0 || node.op != Op::largest, node, "it takes the largest of nothing");
  if (node.span == 0) return node.op == Op::product ? 1 : 0;
  double result = value(element.term(0));
  for (long i = 1; i < node.span; ++i) result = combine(node.op, result, value(element.term(i)));
  return result;
}

std::vector<double> Graph::values(Run run) {
  spend_values(run.count);
  const Node& node = unwrapped(*run.node);
  std::vector<double> result(run.count);
  for (long i = 0; i < run.count; ++i) {
    result[i] = node.op == Op::constant ? node.tensor.at(run.first + i) : value(run[i]);
  }
  return result;
}

long Graph::integer(Element element) {
  const double number = value(element);
  expect(std::abs(number) < 0x1p40 && number == std::trunc(number), *element.node,
         "a whole number was expected here");
  return static_cast<long>(number);
}

bool Graph::is_zero(Run run) {
  for (long i = 0; i < run.count; ++i) {
    const Element element = origin(run[i]);
    if (!element.node->known || value(element) != 0) return false;
  }
  return true;
}

}  // namespace dptab::io::detail::pb
