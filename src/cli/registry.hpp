#pragma once

#include "cli/case.hpp"

namespace dptab::cli {

// One function per file of cli/kinds/.
std::vector<Kind> descriptor_kinds();
std::vector<Kind> block_kinds();

/// Every kind of case that `run` and `check` know.
const std::vector<Kind>& all_kinds();
/// Null for an unknown name.
const Kind* find_kind(const std::string& name);
/// The names of all kinds, separated by commas.
std::string kind_names();

}  // namespace dptab::cli
