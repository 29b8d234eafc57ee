#pragma once

// Tuning files, whose format docs/tuning.md describes.

#include <optional>

#include "tuning/rules.hpp"

namespace dptab::detail {

inline constexpr int rule_file_version = 1;

/// Nothing if there is no such file. Throws `Error`, naming the file and the cause, if it is
/// damaged or this build has no JSON library.
std::optional<RuleBook> read_rule_file(const std::string& path);

/// Merges `fresh` into the file, which it replaces atomically or creates, folders included. Other
/// processes may do the same at the same time. Throws `Error` and leaves a damaged file as it is.
void merge_into_rule_file(const std::string& path, const DeviceRules& fresh);

/// Makes the folder, and throws `Error` if the file could not be written. It is not read.
void check_rule_file_can_be_saved(const std::string& path);

}  // namespace dptab::detail
