#pragma once

#include <array>
#include <dptab/core/array_ref.hpp>
#include <initializer_list>

namespace dptab::detail {

/// What an argument may be besides contiguous and apart from the others.
struct Leeway {
  bool strided_rows = false;  ///< a matrix may have gaps between its rows
  bool in_place = false;      ///< an output may be exactly an input, if both allow it
};

/// Checks the arrays of one call without allocating: each must be contiguous with the expected
/// extents, and no output may overlap another argument. Throws `Error` naming the argument.
class ArgumentCheck {
 public:
  explicit ArgumentCheck(const char* operation) : operation_(operation) {}

  template <class Array>
  void input(const char* name, const Array& array, std::initializer_list<Index> extents,
             Leeway leeway = {}) {
    add(name, array.layout(), extents, false, leeway);
  }

  template <class Array>
  void output(const char* name, const Array& array, std::initializer_list<Index> extents,
              Leeway leeway = {}) {
    add(name, array.layout(), extents, true, leeway);
  }

  const char* operation() const { return operation_; }

 private:
  struct Range {
    const char* name;
    std::uintptr_t begin;
    std::uintptr_t end;
    std::uintptr_t row_bytes;
    std::uintptr_t pitch;  ///< bytes from row to row, or 0 for an array without gaps
    bool written;
    bool in_place;
  };

  static bool conflict(const Range& a, const Range& b);

  void add(const char* name, const ArrayLayout& array, std::initializer_list<Index> extents,
           bool written, Leeway leeway);

  const char* operation_;
  std::array<Range, 12> ranges_{};
  int count_ = 0;
};

}  // namespace dptab::detail
