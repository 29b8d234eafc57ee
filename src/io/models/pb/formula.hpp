#pragma once

// Formulas that a graph spells out in several nodes, written in C++ as DeePMD-kit wrote them.

#include <array>
#include <functional>

#include "io/models/pb/graph.hpp"

namespace dptab::io::detail::pb {

/// What each variable of a formula stands for, behind reshapes and casts.
using Bindings = std::array<Element, 5>;

class Formula {
 public:
  /// A number, which the graph may hold rounded to float32.
  Formula(double number) : number_(number) {}  // NOLINT(google-explicit-constructor)
  Formula(Op op, std::vector<Formula> operands) : op_(op), operands_(std::move(operands)) {}
  /// Any value, but the same one wherever the variable occurs.
  static Formula variable(int index);

  /// An op that takes rows of `span` values. A reduction's operand is matched at the row's start.
  static Formula over_rows(Op op, const Formula& operand, long span);

  /// Nothing unless `element` is computed by exactly these ops, with operands in this order.
  std::optional<Bindings> match(Graph& graph, Element element) const;

 private:
  bool bind(Graph& graph, Element element, Bindings& bindings) const;

  double number_ = 0;
  int variable_ = -1;
  long span_ = 0;
  Op op_ = Op::constant;
  std::vector<Formula> operands_;
};

inline Formula operator+(const Formula& a, const Formula& b) { return {Op::add, {a, b}}; }
inline Formula operator-(const Formula& a, const Formula& b) { return {Op::sub, {a, b}}; }
inline Formula operator*(const Formula& a, const Formula& b) { return {Op::mul, {a, b}}; }
inline Formula operator/(const Formula& a, const Formula& b) { return {Op::div, {a, b}}; }
inline Formula apply(Op op, const Formula& a) { return {op, {a}}; }
inline Formula apply(Op op, const Formula& a, const Formula& b) { return {op, {a, b}}; }

/// Whether a constant of the graph is `exact`, but for rounding to float32.
bool is_rounded(double constant, double exact);

/// The decimal with the fewest digits that rounds to `value`, which is what its author typed.
double as_typed(float value);

/// The terms of nested sums, each at its origin.
std::vector<Run> terms_of(Graph& graph, Run sum);

/// A value as a known number plus known multiples of other values.
struct LinearForm {
  struct Term {
    Element element;
    double factor;
  };
  double constant = 0;
  std::vector<Term> terms;
};
/// Takes apart sums, differences and products with known numbers, down to the values that are none
/// of these or that `is_term` claims.
LinearForm linear_form(Graph& graph, Element element,
                       const std::function<bool(Element)>& is_term = nullptr);

/// The operands of one product of a batch.
struct Product : ProductShape {
  Run left;
  Run right;

  /// Refuses anything but the whole result of one product.
  explicit Product(Run result);

  Element left_at(long row, long k) const {
    return left[left_transposed ? k * rows + row : row * inner + k];
  }
  Element right_at(long k, long column) const {
    return right[right_transposed ? column * inner + k : k * columns + column];
  }
};

/// A run of values, and the one known number that all are multiplied by.
struct Scaled {
  Run run;
  double factor = 1;
};
/// Takes apart a product with a number, or a quotient by one.
Scaled scaled(Graph& graph, Run run);

}  // namespace dptab::io::detail::pb
