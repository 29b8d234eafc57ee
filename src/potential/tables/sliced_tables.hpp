#pragma once

#include <dptab/table/table.hpp>

#include "core/uploader.hpp"
#include "potential/tables/plan.hpp"

namespace dptab::potential::detail {

/// Where one table is among those of its descriptor.
struct TableAddress {
  double origin;
  int first_cell;
  int first_row;
  int rows;
  float inner;  ///< inputs nearer than this to the origin lie in the first row of their side
};

/// A row of the tables, as the position of its first value, and the distance from its knot.
template <class Real>
struct alignas(2 * sizeof(Real)) Place {
  Real offset;
  int start;
};

/// The same, and how many leading functions the row has. The others are zero there.
template <class Real>
struct NestedPlace {
  Place<Real> place;
  int functions;
};

/// A descriptor's tables, one after the other. A row holds slice after slice of functions, each
/// packed as a row of its own, so that the offsets of a slice's loads are constants.
template <class Real>
struct SlicedTables {
  static constexpr int terms = TableData::coefficients_per_channel;
  const Real* values;
  const GridCell* cells;
  const std::uint16_t* row_functions;  ///< for each row, how many functions are not zero in it
  OctaveGrid grid;
  int width;

  KOKKOS_FORCEINLINE_FUNCTION int start_of(const TableAddress& table, int row) const {
    return (table.first_row + row) * terms * width;
  }

  /// Where a table of one slot's inputs holds `x`, which counts from the table's origin.
  KOKKOS_FORCEINLINE_FUNCTION Place<Real> locate_from_origin(const TableAddress& table,
                                                             Real x) const {
    const GridPlace<Real> at = grid.locate<false>(cells + table.first_cell, x);
    return {at.offset, start_of(table, at.row)};
  }

  KOKKOS_FORCEINLINE_FUNCTION NestedPlace<Real> locate_nested(const TableAddress& table,
                                                              Real x) const {
    const GridPlace<Real> at = grid.locate<false>(cells + table.first_cell, x);
    return {{at.offset, start_of(table, at.row)}, row_functions[table.first_row + at.row]};
  }

  /// The slices of the row at `start`, from function `first` on, as the rows of a table.
  template <int Slice>
  KOKKOS_FORCEINLINE_FUNCTION PackedTable<Real> slices(int start, int first) const {
    PackedTable<Real> table;
    table.coefficients = values + (start + terms * first);
    table.width = table.stride = Slice;
    return table;
  }
};

inline std::vector<TableAddress> addresses_of(const DescriptorTables& tables) {
  std::vector<TableAddress> addresses;
  TableAddress next{};
  for (const OctaveTable& table : tables.tables) {
    int inner = 1;
    const auto is_innermost = [&](std::size_t side) {
      return side >= table.cells.size() ||
             table.cells[side + inner].shift == OctaveGrid::origin_shift;
    };
    while (inner < OctaveGrid::cells && is_innermost(0) && is_innermost(OctaveGrid::cells)) ++inner;
    addresses.push_back(
        {table.origin, next.first_cell, next.first_row, static_cast<int>(table.rows),
         bit_cast<float>((tables.grid.first_cell + inner) << OctaveGrid::cell_shift)});
    next.first_cell += static_cast<int>(table.cells.size());
    next.first_row += static_cast<int>(table.rows);
  }
  return addresses;
}

/// With several `lanes`, each owns neighbouring functions of a slice, and their coefficients are
/// dealt out to the lanes in turn, 16 bytes at a time. `slices` cannot read that layout.
template <class Real>
SlicedTables<Real> upload_sliced(const DescriptorTables& tables, int slice, Uploader& uploader,
                                 int lanes = 1) {
  constexpr int n = pack_size<Real>;
  const int per_lane = slice / lanes;
  constexpr int terms = SlicedTables<Real>::terms;
  std::vector<GridCell> cells;
  std::vector<std::uint16_t> row_functions;
  std::size_t count = 0;
  for (const OctaveTable& table : tables.tables) count += table.coefficients.size();
  Real* const all = uploader.make_room<Real>("dptab::tables", count);
  Real* next = all;
  std::vector<Real> values;
  for (const OctaveTable& table : tables.tables) {
    values.clear();
    cells.insert(cells.end(), table.cells.begin(), table.cells.end());
    const std::size_t rows = row_functions.size() + table.rows;
    const std::vector<int>& first = tables.first_function;
    row_functions.insert(row_functions.end(), table.row_functions.begin(),
                         table.row_functions.end());
    row_functions.resize(rows,
                         static_cast<std::uint16_t>(first[table.part + 1] - first[table.part]));
    for (std::size_t at = 0; at < table.coefficients.size(); at += std::size_t{terms} * slice) {
      for (int i = 0; i < terms * slice; ++i) {
        const int of_lane = i / (lanes * n) * n + i % n;
        const int k = i / n % lanes * per_lane + of_lane % per_lane;
        values.push_back(
            static_cast<Real>(table.coefficients[at + k * terms + of_lane / per_lane]));
      }
    }
    next = uploader.fill(next, values);
  }
  return {all, uploader.put("dptab::tables::cells", cells),
          uploader.put("dptab::tables::row_functions", row_functions), tables.grid, tables.width};
}

}  // namespace dptab::potential::detail
