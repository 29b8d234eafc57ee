#pragma once

// Joins the arrays of a case file to the library's types; see docs/case-files.md.

#include <algorithm>
#include <dptab/io/file.hpp>
#include <dptab/table/table_data.hpp>

namespace dptab::io {

/// Reads `table` and `table_info`, with the zones of the group's `kind`.
TableData read_table(const Group& group, UnevenSteps uneven = UnevenSteps::refuse);

namespace detail {

template <int Rank>
std::array<Index, Rank> fixed_rank(const Extents& shape) {
  if (shape.size() != Rank) {
    dptab::detail::fail("dptab::io::ref", "expected ", Rank, " axes, got ", to_text(shape));
  }
  std::array<Index, Rank> extents{};
  if constexpr (Rank > 0) std::copy(shape.begin(), shape.end(), extents.begin());
  return extents;
}

}  // namespace detail

/// The array as an argument of a call on the host. Throws `Error` if its rank differs.
template <int Rank, class T>
ArrayRef<T, Rank> ref(Array<T>& array) {
  return {array.values.data(), detail::fixed_rank<Rank>(array.shape)};
}

template <int Rank, class T>
ArrayRef<const T, Rank> ref(const Array<T>& array) {
  return {array.values.data(), detail::fixed_rank<Rank>(array.shape)};
}

}  // namespace dptab::io
