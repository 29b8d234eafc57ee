#pragma once

// Where rules come from, and which of them are in force on a device.

#include <functional>

#include "tuning/rules.hpp"

namespace dptab::detail {

struct RuleSource {
  std::string role;  ///< "DPTAB_TUNING", "cache" or "shipped"
  std::string path;  ///< empty for the shipped rules
  RuleBook book;
  std::string absence;  ///< why there is no book, or nothing
  bool faulty = false;  ///< whether that deserves a warning
};

/// The user's tuning file, or nothing if the environment names no home.
std::string cache_path();

/// In the order of precedence.
std::vector<RuleSource> read_rule_sources();

class Tuning {
 public:
  using Warn = std::function<void(const std::string& path, const std::string& cause)>;

  /// What one source gives the device.
  struct Layer {
    std::string role;
    std::string path;
    std::string verdict;      ///< which rules, or why none
    std::vector<Rule> rules;  ///< sorted
    bool nearby_only = false;
  };

  struct Found {
    const Layer* layer = nullptr;
    const Rule* rule = nullptr;
  };

  /// Warns once for each source that is faulty or has rules that the device cannot launch. Those
  /// rules give the default.
  Tuning(Device device, const std::vector<RuleSource>& sources, const Warn& warn);

  const Device& device() const { return device_; }
  const std::vector<Layer>& layers() const { return layers_; }

  /// The rule of the first source that has one for the problem.
  Found find(const Problem& problem) const;

 private:
  Device device_;
  std::vector<Layer> layers_;
};

void warn_of_unused(const RuleSource& faulty, const Tuning::Warn& warn);

/// Writes to standard error, unless a warning about that file has been written before.
void warn_once(const std::string& path, const std::string& cause);

}  // namespace dptab::detail
