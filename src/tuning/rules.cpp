#include "tuning/rules.hpp"

#include <algorithm>
#include <limits>

#include "tuning/operations.hpp"

namespace dptab::detail {
namespace {

using RuleIterator = std::vector<Rule>::const_iterator;

Index bound_of(const Rule& rule) {
  return rule.max_size == 0 ? std::numeric_limits<Index>::max() : rule.max_size;
}

/// Narrows a range that is sorted by `field` to the value nearest `wanted`; the lower wins a tie.
void keep_nearest(RuleIterator& first, RuleIterator& end, int Rule::*field, int wanted) {
  const auto below = [field](const Rule& rule, int value) { return rule.*field < value; };
  auto nearest = std::lower_bound(first, end, wanted, below);
  if (nearest == end ||
      (nearest != first && wanted - (*(nearest - 1)).*field <= (*nearest).*field - wanted)) {
    --nearest;
  }
  const int value = (*nearest).*field;
  first = std::lower_bound(first, nearest, value, below);
  end = std::find_if(nearest, end, [&](const Rule& rule) { return rule.*field != value; });
}

template <class Matches>
const DeviceRules* first_entry(const RuleBook& book, const Matches& matches) {
  const auto found = std::find_if(book.begin(), book.end(), matches);
  return found == book.end() ? nullptr : &*found;
}

}  // namespace

void sort_rules(std::vector<Rule>& rules) {
  std::stable_sort(rules.begin(), rules.end(), [](const Rule& a, const Rule& b) {
    return a.line() != b.line() ? a.line() < b.line() : bound_of(a) < bound_of(b);
  });
}

const Rule* find_rule(const std::vector<Rule>& rules, const Problem& problem) {
  const Rule probe{problem.kind, 1, 0, 0, {}};
  auto [first, end] =
      std::equal_range(rules.begin(), rules.end(), probe,
                       [](const Rule& a, const Rule& b) { return a.kind.key() < b.kind.key(); });
  if (first == end) return nullptr;
  keep_nearest(first, end, &Rule::width, problem.width);

  // A rule for any number of neighbours gives way only to one for exactly this number.
  const bool exact = std::any_of(
      first, end, [&](const Rule& rule) { return rule.neighbours == problem.neighbours; });
  keep_nearest(first, end, &Rule::neighbours,
               first->neighbours == 0 && !exact ? 0 : problem.neighbours);

  const Index size = size_of(problem);
  return &*std::find_if(first, end - 1, [&](const Rule& rule) { return size <= bound_of(rule); });
}

bool is_nearby(const Rule& rule, const Problem& problem) {
  const double reach = info_of(rule.kind.operation).family == Family::rows ? 1.25 : 1.1;
  const auto near = [&](int a, int b) { return std::max(a, b) <= reach * std::min(a, b); };
  return near(rule.width, problem.width) &&
         (rule.neighbours == 0 || near(rule.neighbours, problem.neighbours));
}

const DeviceRules* find_by_name(const RuleBook& book, const Device& device) {
  return first_entry(book, [&](const DeviceRules& entry) {
    return !device.name.empty() && entry.name == device.name &&
           (entry.architecture.empty() || entry.architecture == device.architecture) &&
           (entry.compute_units == 0 || entry.compute_units == device.compute_units);
  });
}

const DeviceRules* find_by_hardware(const RuleBook& book, const Device& device) {
  const auto same = [&](const DeviceRules& entry) {
    return entry.architecture == device.architecture && entry.compute_units == device.compute_units;
  };
  // A nameless device's own measurements come before those of its named siblings.
  const DeviceRules* nameless = first_entry(
      book, [&](const DeviceRules& entry) { return same(entry) && entry.name.empty(); });
  return nameless != nullptr ? nameless : first_entry(book, same);
}

void merge(RuleBook& book, const DeviceRules& fresh) {
  const Device device{fresh.name, fresh.architecture, fresh.compute_units};
  const DeviceRules* found =
      fresh.name.empty() ? find_by_hardware(book, device) : find_by_name(book, device);
  if (found == nullptr || found->name != fresh.name) {
    found = &book.emplace_back(
        DeviceRules{fresh.name, fresh.architecture, fresh.compute_units, {}, fresh.nearby_only});
  }
  std::vector<Rule>& rules = book[found - book.data()].rules;
  const auto replaced = [&](const Rule& old) {
    return std::any_of(fresh.rules.begin(), fresh.rules.end(),
                       [&](const Rule& rule) { return rule.line() == old.line(); });
  };
  rules.erase(std::remove_if(rules.begin(), rules.end(), replaced), rules.end());
  rules.insert(rules.end(), fresh.rules.begin(), fresh.rules.end());
  sort_rules(rules);
}

}  // namespace dptab::detail
