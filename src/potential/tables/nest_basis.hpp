#pragma once

// Most neighbours are distant, and there the embeddings span only a few functions. In a nested
// basis those come first, and each further function is zero until the neighbours are near enough
// to need it. Kernels then skip it.

#include "potential/tables/plan.hpp"

namespace dptab::potential::detail {

/// The tables in a nested basis, with `OctaveTable::row_functions`. What a row loses by that has a
/// weighted error of about `tolerance` at most. The tables must have `may_turn`.
DescriptorTables with_nested_basis(DescriptorTables tables, double tolerance);

}  // namespace dptab::potential::detail
