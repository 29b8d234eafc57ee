#include "io/models/pb/formula.hpp"

#include <cmath>
#include <limits>

namespace dptab::io::detail::pb {

Formula Formula::variable(int index) {
  Formula result(0);
  result.variable_ = index;
  return result;
}

Formula Formula::over_rows(Op op, const Formula& operand, long span) {
  Formula result(op, {operand});
  result.span_ = span;
  return result;
}

std::optional<Bindings> Formula::match(Graph& graph, Element element) const {
  Bindings bindings{};
  if (!bind(graph, element, bindings)) return std::nullopt;
  return bindings;
}

bool Formula::bind(Graph& graph, Element element, Bindings& bindings) const {
  graph.spend_steps(1);
  element.node = &unwrapped(*element.node);
  const Node& node = *element.node;
  if (variable_ >= 0) {
    if (bindings[variable_].node == nullptr) bindings[variable_] = element;
    return bindings[variable_] == element;
  }
  if (op_ == Op::constant) {
    return node.known && node.size == 1 && is_rounded(graph.value(element), number_);
  }
  if (node.op != op_ || node.span != span_) return false;
  if (node.is_reduction()) {
    const bool along_rows = node.axis + 1 == static_cast<long>(node.input(0).shape.size());
    return along_rows && operands_[0].bind(graph, element.term(0), bindings);
  }
  if (node.inputs.size() != operands_.size()) return false;
  for (std::size_t i = 0; i < operands_.size(); ++i) {
    if (!operands_[i].bind(graph, element.operand(i), bindings)) return false;
  }
  return true;
}

bool is_rounded(double constant, double exact) {
  return std::abs(constant - exact) <= std::numeric_limits<float>::epsilon() * std::abs(exact);
}

double as_typed(float value) {
  for (double scale = 1; scale <= 1e12; scale *= 10) {
    const double decimal = std::round(value * scale) / scale;
    if (static_cast<float>(decimal) == value) return decimal;
  }
  return value;
}

std::vector<Run> terms_of(Graph& graph, Run sum) {
  std::vector<Run> terms;
  for (std::vector<Run> pending{sum}; !pending.empty();) {
    const Run run = graph.origin(pending.back());
    pending.pop_back();
    if (run.node->op != Op::add) {
      terms.push_back(run);
      continue;
    }
    for (const Node* input : run.node->inputs) {
      expect(input->size == run.node->size, *run.node, "its terms differ in size");
      graph.spend_values(3);
      pending.push_back({input, run.first, run.count});
    }
  }
  return terms;
}

LinearForm linear_form(Graph& graph, Element element, const std::function<bool(Element)>& is_term) {
  LinearForm form;
  for (std::vector<LinearForm::Term> pending{{element, 1}}; !pending.empty();) {
    element = graph.origin(pending.back().element);
    const double factor = pending.back().factor;
    pending.pop_back();
    graph.spend_values(3);
    const Node& node = *element.node;
    if (node.known) {
      form.constant += factor * graph.value(element);
    } else if (is_term && is_term(element)) {
      form.terms.push_back({element, factor});
    } else if (node.op == Op::mul && node.input(1).known) {
      pending.push_back({element.operand(0), factor * graph.value(element.operand(1))});
    } else if ((node.op == Op::add || node.op == Op::sub) && node.inputs.size() == 2) {
      pending.push_back({element.operand(1), node.op == Op::sub ? -factor : factor});
      pending.push_back({element.operand(0), factor});
    } else {
      form.terms.push_back({element, factor});
    }
  }
  return form;
}

Product::Product(Run result) : ProductShape(result.node->product) {
  const Node& node = *result.node;
  expect(node.is_product() && node.op != Op::matmul && result.count == rows * columns &&
             result.first % result.count == 0,
         node, "a product of one atom's matrices was expected here");
  const long batch = result.first / result.count;
  left = {node.inputs[0], batch * rows * inner, rows * inner};
  right = {node.inputs[1], batch * inner * columns, inner * columns};
}

Scaled scaled(Graph& graph, Run run) {
  run = graph.origin(run);
  const Node& node = *run.node;
  expect((node.op == Op::mul || node.op == Op::div) && node.input(1).size == 1, node,
         "a descriptor's normalisation was expected here");
  const double number = graph.value({node.inputs[1], 0});
  return {graph.origin(Run{node.inputs[0], run.first, run.count}),
          node.op == Op::mul ? number : 1 / number};
}

}  // namespace dptab::io::detail::pb
