#pragma once

// A descriptor with tables, as its kernels see it.

#include "potential/descriptors/stage.hpp"
#include "potential/neighbours/geometry.hpp"
#include "potential/tables/sliced_tables.hpp"

namespace dptab::potential::detail {

/// The constants for a centre's type and a neighbour's.
template <class Real>
struct alignas(16) PairConstants {
  /// A neighbour's R is `scale` times its raw row plus `shift`. An excluded pair has no scale.
  Pack<Real, 4> scale;
  Pack<Real, 4> shift;
  Real input_shift;    ///< `shift[0]` as counted from the table's origin
  Real weight;         ///< of a slot in the descriptor's sum
  TableAddress table;  ///< if the descriptor embeds pairs, that of two neighbours' types
  int sel;
  bool excluded;
};

/// Where a function's products with the first directions of the axis are among the columns.
struct alignas(4) ProductRow {
  std::uint16_t first;
  std::uint16_t count;
};

template <class Real>
struct TabulatedDescriptor {
  SwitchIn<Real> cutoff;
  int types;
  int parts;      ///< 1, or one for each block of slots if each has its own basis
  int functions;  ///< of all parts
  int axis;       ///< 0 for a descriptor without one
  int first_column;
  int products;                    ///< the columns, if there is an axis
  const int* first_function;       ///< (parts + 1)
  const Real* axis_channels;       ///< (functions, axis): each function's share of the axis
  const ProductRow* product_rows;  ///< (functions)
  int functions_stride;            ///< of those two, from one type of centre to the next
  /// (2, types, types): for neighbours and then for padding, as `TableContents::table_of` has it.
  const PairConstants<Real>* pairs;
  SlicedTables<Real> table;
  const Real* strips;  ///< (types, types, table.width), or null unless the kernels apply a gate
  bool pads_by_first_atom;
};

/// `lanes` is as for `upload_sliced`.
template <class Real>
TabulatedDescriptor<Real> upload_tabulated(const StageSource& source, int lanes = 1);

}  // namespace dptab::potential::detail
