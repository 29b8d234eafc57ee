#include "tuning/sources.hpp"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <list>
#include <mutex>
#include <set>

#include "tuning/operations.hpp"
#include "tuning/rule_file.hpp"

namespace dptab::detail {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value == nullptr ? "" : value;
}

RuleSource from_file(const char* role, const std::string& path, bool must_exist) {
  RuleSource source{role, path, {}, "", false};
  try {
    std::optional<RuleBook> book = read_rule_file(path);
    if (book) return {role, path, std::move(*book), "", false};
    source.absence = "no such file";
    source.faulty = must_exist;
  } catch (const Error& error) {
    source.absence = std::string(error.what()).substr(path.size() + 2);
    source.faulty = true;
  }
  return source;
}

/// The call for which a rule was written.
Problem problem_of(const Rule& rule) {
  Problem problem{rule.kind, 1, rule.width, std::max(rule.neighbours, 1)};
  // The values per thread of a scan are known only at the call.
  problem.pack = rule.params.items_per_thread;
  return problem;
}

/// Clears the parameters that `device` cannot launch, and returns what to tell the user.
std::string disarm(std::vector<Rule>& rules, const Device& device) {
  std::string first;
  int count = 0;
  for (Rule& rule : rules) {
    const std::string objection = objection_to(rule.params, problem_of(rule), device);
    if (objection.empty()) continue;
    if (count++ == 0)
      first = concat(describe(rule.kind), " at width ", rule.width, ": ", objection);
    rule.params = {};
  }
  if (count == 0) return {};
  return concat("the default stands in for ", count, count == 1 ? " rule" : " rules",
                " that this device cannot launch (", first, ")");
}

std::string verdict_on(const DeviceRules& entry, const Device& device, bool by_name) {
  const std::size_t count = entry.rules.size();
  const std::string rules = concat(count, count == 1 ? " rule" : " rules");
  if (by_name) return rules + ", matched by name";
  return concat(rules, entry.name.empty() ? "" : " of " + entry.name,
                ", matched by architecture and compute units, since ",
                device.name.empty() ? "this device has no name" : "none of them names this device");
}

}  // namespace

std::string cache_path() {
  // The XDG specification has relative paths ignored.
  std::string folder = variable("XDG_CACHE_HOME");
  if (folder.empty() || folder.front() != '/') {
    if (variable("HOME").empty()) return {};
    folder = variable("HOME") + "/.cache";
  }
  return folder + "/dptab/tuning.json";
}

std::vector<RuleSource> read_rule_sources() {
  const char* role = "DPTAB_TUNING";
  const std::string named_file = variable(role);
  std::vector<RuleSource> sources;
  const auto add_absent = [&](const char* absent_role, const char* why) {
    sources.push_back({absent_role, "", {}, why, false});
  };
  if (named_file == "none") {
    add_absent(role, "is none, so only the default applies");
    return sources;
  }
  named_file.empty() ? add_absent(role, "not set")
                     : sources.push_back(from_file(role, named_file, true));
  const std::string cache = cache_path();
  cache.empty() ? add_absent("cache", "HOME is not set")
                : sources.push_back(from_file("cache", cache, false));
  sources.push_back({"shipped", "", shipped_rules(), "", false});
  return sources;
}

Tuning::Tuning(Device device, const std::vector<RuleSource>& sources, const Warn& warn)
    : device_(std::move(device)) {
  for (const RuleSource& source : sources) {
    Layer& layer = layers_.emplace_back(Layer{source.role, source.path, source.absence, {}});
    if (source.faulty) warn_of_unused(source, warn);
    if (!source.absence.empty()) continue;
    const DeviceRules* entry = find_by_name(source.book, device_);
    const bool by_name = entry != nullptr;
    if (!by_name) entry = find_by_hardware(source.book, device_);
    // A sibling's rules must not hide the device's own in a later source.
    const bool known_later = std::any_of(
        &source + 1, sources.data() + sources.size(),
        [&](const RuleSource& later) { return find_by_name(later.book, device_) != nullptr; });
    if (entry == nullptr || (!by_name && known_later && !entry->name.empty())) {
      layer.verdict = "no rules for this device";
      continue;
    }
    layer.rules = entry->rules;
    layer.nearby_only = entry->nearby_only;
    layer.verdict = verdict_on(*entry, device_, by_name);
    if (const std::string fault = disarm(layer.rules, device_); !fault.empty()) {
      layer.verdict += "; " + fault;
      warn(source.path, fault);
    }
  }
}

Tuning::Found Tuning::find(const Problem& problem) const {
  for (const Layer& layer : layers_) {
    const Rule* rule = find_rule(layer.rules, problem);
    if (rule != nullptr && (!layer.nearby_only || is_nearby(*rule, problem))) return {&layer, rule};
  }
  return {};
}

void warn_of_unused(const RuleSource& faulty, const Tuning::Warn& warn) {
  warn(faulty.path, faulty.absence + "; going on without this file");
}

void warn_once(const std::string& path, const std::string& cause) {
  static std::mutex mutex;
  static auto* const paths = new std::set<std::string>;  // as in `tuning_for`
  const std::lock_guard lock(mutex);
  if (paths->insert(path).second) std::cerr << "dptab: warning: " + path + ": " + cause + "\n";
}

const Tuning& tuning_for(const Device& device) {
  static std::mutex mutex;
  // Never destroyed, since threads keep pointers into it and may launch while the program ends.
  static auto* const known = new std::list<Tuning>;
  const std::lock_guard lock(mutex);
  for (const Tuning& tuning : *known) {
    const Device& other = tuning.device();
    if (other.name == device.name && other.architecture == device.architecture &&
        other.compute_units == device.compute_units) {
      return tuning;
    }
  }
  return known->emplace_back(device, read_rule_sources(), warn_once);
}

}  // namespace dptab::detail
