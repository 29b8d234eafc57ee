#pragma once

// How a CPU thread takes a row: in chunks that stay in the L1 cache, so that each option is one
// short vector loop, and sums grow chunk by chunk and lose little to rounding.

#include <algorithm>

#include "blocks/rows.hpp"
#include "core/host_loop.hpp"

namespace dptab::detail {

inline constexpr int chunk_length = 512;

/// Calls `body(begin, count)` for the chunks of a row.
template <class Body>
void for_each_chunk(int width, const Body& body) {
  for (int begin = 0; begin < width; begin += chunk_length) {
    body(begin, std::min(width - begin, int{chunk_length}));
  }
}

/// The sum of `term(i)` over a row.
template <class Real, class Term>
Real sum_over_row(int width, const Term& term) {
  Real total = 0;
  for_each_chunk(width, [&](int begin, int count) {
    Real sum = 0;
    DPTAB_SIMD_SUM(sum)
    for (int i = begin; i < begin + count; ++i) sum += term(i);
    total += sum;
  });
  return total;
}

}  // namespace dptab::detail
