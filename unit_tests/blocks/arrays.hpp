#pragma once

// Test arrays on any backend, and how results are compared.

#include <gtest/gtest.h>

#include <cmath>
#include <dptab/reference/blocks.hpp>
#include <limits>

#include "blocks/backend.hpp"
#include "support/errors.hpp"

namespace dptab::test {

using reference::Values;

inline constexpr Element row_elements[] = {Element::f64, Element::f32, Element::f16, Element::bf16};
inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

reference::Format format_of(Element element);
/// The element of `Arithmetic<T>`.
Element arithmetic_of(Element element);

/// Where an array lies in its allocation, in elements.
struct Placement {
  Count offset = 0;  ///< before the first row
  Count gap = 0;     ///< after each row
};

/// An array between guard bytes. It starts as all ones in every bit, which is a NaN.
class Array {
 public:
  Array(const Backend& backend, Element element, std::vector<Count> shape, Placement place = {});
  Array(const Backend& backend, Element element, std::vector<Count> shape, const Values& values,
        Placement place = {});

  operator Operand() const { return operand_; }  // NOLINT(google-explicit-constructor)

  void write_bytes(const void* rows) const;
  /// The rows without their gaps. Fails the test if a byte outside them has changed.
  std::string bytes() const;
  Values values() const;

 private:
  const Backend& backend_;
  Operand operand_;
  std::size_t element_bytes_;
  std::size_t begin_;
  std::size_t size_;
  std::shared_ptr<char> memory_;
};

/// Uniform in [center - radius, center + radius], and exact in `element`.
Values random_values(Element element, Count count, unsigned seed, double center = 0,
                     double radius = 1);

/// What a few roundings in the arithmetic of `element` amount to, relative to the values' scale.
double arithmetic_error(Element element);

/// Allows the rounding to `element`, plus `arithmetic_error` of `scale`, which by default is the
/// largest expected magnitude. NaN must meet NaN.
testing::AssertionResult close(const Values& got, const Values& expected, Element element,
                               double scale = 0);
testing::AssertionResult same(const Values& got, const Values& expected);

/// A matrix to try, and how to launch on it.
struct RowCase {
  Count rows;
  Count width;
  Placement place{};
  LaunchParams params{};
};

/// Narrow, odd, wide, strided and misaligned rows, and every way that threads can share them.
std::vector<RowCase> row_cases(const Backend& backend);

/// Runs `body` for every backend, row type and row case, and stops at the first failure.
void for_each_row_case(const std::function<void(const Backend&, Element, const RowCase&)>& body);
void for_each_row_type(const std::function<void(const Backend&, Element)>& body);
void for_each_backend(const std::function<void(const Backend&)>& body);

}  // namespace dptab::test
