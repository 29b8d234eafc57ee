#pragma once

#include "potential/tables/plan.hpp"

namespace dptab::potential::detail {

/// The tables without the last, and least, few functions of their widest parts. `slice` is what
/// their width is padded to. Nothing if the functions are the channels, or too few to lose any.
std::optional<DescriptorTables> with_shorter_basis(const DescriptorTables& tables, int slice);

}  // namespace dptab::potential::detail
