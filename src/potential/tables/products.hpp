#pragma once

// The columns of a descriptor with an axis are D[k, l] = P[k] · Q[l], where the moments Q of the
// axis are combinations of the functions' moments P. As Q[l] · Q[m] is symmetric, nearly half a
// square of the columns follows from the others, and the fitting nets can do without them.

#include "potential/tables/plan.hpp"

namespace dptab::potential::detail {

/// `DescriptorTables::products`, which must be made again whenever the functions change.
std::vector<Products> products_of(const Model& model, const Descriptor& d,
                                  const DescriptorTables& tables);

/// Turns `weights` (functions, axis channels, outputs) into those of the columns that are kept.
std::vector<double> weights_for(const Products& products, std::vector<double> weights, int outputs);

}  // namespace dptab::potential::detail
