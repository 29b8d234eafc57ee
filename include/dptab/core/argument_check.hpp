#pragma once

#include <array>
#include <dptab/core/array_ref.hpp>
#include <initializer_list>

namespace dptab::detail {

/// Checks the arrays of one call without allocating: each must be contiguous with the expected
/// extents, and no output may overlap another argument. Throws `Error` naming the argument.
class ArgumentCheck {
 public:
  explicit ArgumentCheck(const char* operation) : operation_(operation) {}

  template <class Array>
  void input(const char* name, const Array& array, std::initializer_list<Index> extents) {
    add(name, array.layout(), extents, false);
  }

  template <class Array>
  void output(const char* name, const Array& array, std::initializer_list<Index> extents) {
    add(name, array.layout(), extents, true);
  }

  const char* operation() const { return operation_; }

 private:
  struct Range {
    const char* name;
    std::uintptr_t begin;
    std::uintptr_t end;
    bool written;
  };

  void add(const char* name, const ArrayLayout& array, std::initializer_list<Index> extents,
           bool written);

  const char* operation_;
  std::array<Range, 12> ranges_{};
  int count_ = 0;
};

}  // namespace dptab::detail
