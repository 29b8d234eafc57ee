// Takes the place of rule_file.cpp in a build without nlohmann/json.

#include <filesystem>

#include "tuning/rule_file.hpp"

namespace dptab::detail {

std::optional<RuleBook> read_rule_file(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::exists(path, error)) return std::nullopt;
  throw Error(path + ": cannot read: dptab was built without nlohmann/json");
}

}  // namespace dptab::detail
