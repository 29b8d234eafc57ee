#pragma once

#include <dptab/table/table_data.hpp>
#include <functional>

namespace dptab {

/// Writes the value, slope and curvature of each of a table's channels at `x`.
using Sampler = std::function<void(double x, double* value, double* slope, double* curvature)>;

/// The largest absolute difference between a table and its function, and where it is.
struct FitError {
  double error = 0;
  double x = 0;
  Index channel = 0;
};

struct FittedTable {
  TableData data;
  FitError value;
  FitError slope;
};

/// Fits each row to `function` at both of its ends, then measures the error at five points inside
/// every row, among them those where the errors of such a quintic and of its slope peak.
/// Throws `Error` if a step does not divide its zone or the function is not finite.
FittedTable fit_table(Zones zones, const TableInfo& info, Index width, const Sampler& function);

}  // namespace dptab
