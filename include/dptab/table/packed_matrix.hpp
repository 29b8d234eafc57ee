#pragma once

#include <dptab/core/array_ref.hpp>

namespace dptab::detail {

/// A matrix in the order in which waves multiply with it, padded with zeros. Each lane reads two
/// neighbouring rows at once, and four lanes read every second of eight columns.
struct PackedMatrix {
  static constexpr int row_multiple = 128;
  static constexpr int column_multiple = 8;

  const double* values = nullptr;
  int rows = 0;  ///< with the padding
  int columns = 0;

  Index index(Index row, Index column) const {
    return (column / 8 * 2 + column % 2) * 4 * rows + row / 2 * 8 + column % 8 / 2 * 2 + row % 2;
  }
};

/// The kernels hold two basis functions in each of 32 lanes.
inline constexpr int max_reduced_rank = 64;

}  // namespace dptab::detail
