#pragma once

#include "potential/tables/plan.hpp"

namespace dptab::potential::detail {

/// The tables without the last, and least, few functions of their widest parts. `slice` is what
/// their width is padded to. Nothing if the functions are the channels, or too few to lose any.
std::optional<DescriptorTables> with_shorter_basis(const DescriptorTables& tables, int slice);

/// A type of centre that the tables do not serve has functions of zeros.
bool is_in_use(const Basis& functions);

/// The same tables of one part, with the channels in place of their functions.
DescriptorTables in_channels(const DescriptorTables& tables, int types);

}  // namespace dptab::potential::detail
