#pragma once

#include <dptab/potential/types.hpp>

namespace dptab::potential::detail {

/// A cell as the search for periodic images needs it. An open axis has zeros throughout.
struct Lattice {
  double vectors[9];
  double reciprocal[9];  ///< row a gives a position's fraction of lattice vector a
  double reach[3];       ///< the search radius, as such a fraction
  bool refused;          ///< in a batch, stands for a cell that `make_lattice` throws for
};

/// A strongly sheared cell gives way to shorter vectors of the same lattice, which need fewer
/// images. Throws `Error` for a cell that is singular, not finite, or far too small for `radius`.
Lattice make_lattice(const Cell& cell, double radius);

/// About how many sites an atom and its images take in that lattice; 1 for a cell that is refused.
double sites_per_atom(const Cell& cell, double radius);

}  // namespace dptab::potential::detail
