#pragma once

// A CPU's product with constant weights. They are laid out once as its vectors will read them,
// which a BLAS must do again for every product.

#include <vector>

#include "potential/dense/product.hpp"

namespace dptab::potential::detail {

/// The most rows whose sums a CPU holds in registers.
inline constexpr int host_tile_rows = 8;

/// A few ranges of a matrix's columns, in ascending order, that a product need not look at.
struct IdleColumns {
  static constexpr int most = 8;

  int count = 0;
  int begin[most]{};
  int end[most]{};

  /// Ranges beyond `most` are ignored.
  void add(int from, int to) {
    if (count == most || to <= from) return;
    begin[count] = from;
    end[count++] = to;
  }
};

/// `matrix` (depth, columns) as panels of a few vectors' columns, one after the other.
template <class Real>
std::vector<Real> in_panels(const std::vector<double>& matrix, int depth, int vector_bytes);

/// The product on the calling thread, with `b` in panels. Each sum is taken in the order of the
/// depth, so a row's result depends neither on the other rows nor on what is idle.
template <class Real>
void multiply_by_panels(const Product<Real>& product, int vector_bytes,
                        const IdleColumns& zero_in_a, const IdleColumns& unread_in_c);

}  // namespace dptab::potential::detail
