#pragma once

#include <dptab/table/fit.hpp>
#include <dptab/table/grid.hpp>

namespace dptab {
namespace detail {

/// (rows, width, 6) coefficients on any grid.
struct Piecewise {
  Grid grid;
  Index width = 0;
  std::vector<double> coefficients;
};

}  // namespace detail

/// A smaller table that stays within a tolerance of a given one: it has coarser steps, and its
/// channels are combinations of a few basis functions. A `Table` made from it serves the same
/// calls.
class ReducedTableData {
 public:
  /// Values and slopes differ from those of `table` by at most `tolerance`, an absolute error, at
  /// seven points in each of its rows. What cannot be reduced within that is kept as it is.
  /// Throws `Error` unless the table is radial and the tolerance positive and finite.
  ReducedTableData(const TableData& table, double tolerance);

  Index rows() const { return channels_.grid.last_row + 1; }
  Index width() const { return channels_.width; }
  /// The number of basis functions, or the width if the channels are kept.
  Index rank() const { return basis_.empty() ? width() : functions_.width; }
  const FitError& value_error() const { return value_error_; }
  const FitError& slope_error() const { return slope_error_; }

  /// Internal: for `Table`. The channels are the functions times the (rank, width) basis.
  const detail::Piecewise& channels() const { return channels_; }
  const detail::Piecewise& functions() const { return functions_; }
  const std::vector<double>& basis() const { return basis_; }

 private:
  detail::Piecewise channels_;
  detail::Piecewise functions_;
  std::vector<double> basis_;
  FitError value_error_;
  FitError slope_error_;
};

}  // namespace dptab
