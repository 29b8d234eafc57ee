#pragma once

// Rules, and which of them serves a device and a call.

#include <dptab/tuning/detail/choice.hpp>
#include <vector>

namespace dptab::detail {

struct Rule {
  CallKind kind;
  int width = 1;
  int neighbours = 0;  ///< 0 for any
  Index max_size = 0;  ///< 0 for no bound
  LaunchParams params;

  /// Rules of one line differ only in their size bucket.
  auto line() const { return std::tuple_cat(kind.key(), std::tie(width, neighbours)); }
  bool operator==(const Rule& other) const {
    return line() == other.line() && max_size == other.max_size && params == other.params;
  }
};

struct DeviceRules {
  std::string name;          ///< may be empty if the next two are given
  std::string architecture;  ///< may be empty if the name is given
  int compute_units = 0;     ///< then 0
  std::vector<Rule> rules;
  bool nearby_only = false;  ///< whether a rule serves only the calls for which `is_nearby` holds
};

/// What one file holds.
using RuleBook = std::vector<DeviceRules>;

/// Orders the rules as `find_rule` needs them.
void sort_rules(std::vector<Rule>& rules);

/// Among the sorted rules of the problem's kind: the nearest width, then the nearest number of
/// neighbours, then the smallest size bucket that fits or else the largest. Null if there is none.
const Rule* find_rule(const std::vector<Rule>& rules, const Problem& problem);

/// Whether the call is so like the rule's own that what was measured there holds. Further away,
/// the default, which follows the extents, is faster on average.
bool is_nearby(const Rule& rule, const Problem& problem);

/// The entry of the device's name. One that states another architecture or number of compute
/// units is of another device: some drivers give many the same name.
const DeviceRules* find_by_name(const RuleBook& book, const Device& device);

/// The first entry of the device's architecture and compute units.
const DeviceRules* find_by_hardware(const RuleBook& book, const Device& device);

/// Adds `fresh` to its device's entry, in place of the rules of the same lines. An entry that
/// exists keeps its `nearby_only`.
void merge(RuleBook& book, const DeviceRules& fresh);

/// The rules that come with dptab.
RuleBook shipped_rules();

}  // namespace dptab::detail
