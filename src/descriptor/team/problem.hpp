#pragma once

#include <dptab/tuning/detail/launch_as_chosen.hpp>

#include "descriptor/arrays.hpp"

namespace dptab::detail {

/// A lane takes `pack` channels at once.
template <class Real>
Problem problem_of(Operation operation, const Lookups<Real>& in, int pack) {
  return {{operation, scalar_of<Real>, Variant::plain, pack > 1},
          in.atoms,
          in.table.width,
          in.per_atom,
          pack};
}

/// `rank` is that of the table's basis functions, or 0 if the pass cannot use them.
template <class Real>
Problem problem_of(Operation operation, const SeAArrays<Real>& in, int pack, int rank) {
  Problem problem = problem_of<Real>(operation, in, pack);
  if (in.basis != 4) {
    // Its lanes take single channels whatever the alignment.
    problem.kind.aligned = true;
    problem.kind.variant = Variant::large_basis;
  } else if (in.two_embed != nullptr) {
    problem.kind.variant = Variant::two_embed;
  } else if (pack > 1 && rank > 0) {
    problem.kind.variant = Variant::reduced;
    problem.rank = rank;
  }
  return problem;
}

}  // namespace dptab::detail
