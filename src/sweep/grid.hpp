#pragma once

// Which calls a sweep measures.

#include <dptab/potential/potential.hpp>
#include <dptab/tuning/detail/problem.hpp>
#include <memory>
#include <vector>

namespace dptab::sweep {

/// Calls that differ only in their number of atoms, rows or values.
struct Line {
  detail::CallKind kind;
  int width = 1;
  int neighbours = 0;
  std::vector<Index> items;                               ///< ascending
  std::shared_ptr<const potential::Potential> potential;  ///< for the evaluator's operations
};

/// The user's restrictions; an empty list leaves the grid's own values.
struct Selection {
  bool full = false;
  std::vector<detail::Operation> operations;
  std::vector<detail::Scalar> scalars;
  std::vector<int> widths;
  std::vector<int> neighbours;
  std::vector<Index> items;
};

/// For the descriptor, normalization and scan kernels.
std::vector<Line> kernel_lines(const Selection& selection);

/// For the evaluator on `model`, and the descriptor kernels at its widths and numbers of slots.
std::vector<Line> model_lines(const potential::Model& model, const Selection& selection);

/// The evaluator's sizes are rounded up to whole cells of this many atoms.
inline constexpr int atoms_per_cell = 64;

}  // namespace dptab::sweep
