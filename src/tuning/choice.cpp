#include <algorithm>
#include <array>
#include <dptab/tuning/detail/choice.hpp>

#include "tuning/default_launch.hpp"
#include "tuning/operations.hpp"
#include "tuning/sources.hpp"
#include "tuning/trial.hpp"

namespace dptab::detail {
namespace {

thread_local Trial* current_trial = nullptr;

/// A time-step loop repeats its problems, so each thread remembers its recent choices.
class RecentChoices {
 public:
  Choice& operator()(const Tuning& tuning, const Problem& problem) {
    std::uint64_t hash = static_cast<std::uint64_t>(problem.kind.operation);
    for (const Index value : {problem.items, Index{problem.width}, Index{problem.neighbours}}) {
      hash = (hash + static_cast<std::uint64_t>(value)) * 0x9e3779b97f4a7c15U;
    }
    Set& set = sets_[hash >> (64 - set_bits)];
    for (Entry& entry : set.entries) {
      if (entry.tuning == &tuning && entry.problem == problem) return entry.choice;
    }
    Entry& oldest = set.entries[set.next++ % set.entries.size()];
    oldest = {&tuning, problem, choice_by_rules(tuning, problem)};
    return oldest.choice;
  }

 private:
  static constexpr int set_bits = 6;
  struct Entry {
    const Tuning* tuning = nullptr;
    Problem problem;
    Choice choice;
  };
  struct Set {
    std::array<Entry, 4> entries;
    unsigned next = 0;
  };
  std::array<Set, 1 << set_bits> sets_;
};

thread_local RecentChoices recent_choices;

/// Rules that came with dptab are no fault of the user's.
void warn_of_rule(const Tuning::Found& found, const std::string& objection) {
  if (found.layer->path.empty()) return;
  warn_once(
      found.layer->path,
      concat("the default stands in for a rule that this device cannot launch (",
             describe(found.rule->kind), " at width ", found.rule->width, ": ", objection, ")"));
}

}  // namespace

Trial::Trial() { current_trial = this; }
Trial::~Trial() { current_trial = nullptr; }

const LaunchParams* Trial::visit(const Problem& problem) {
  if (std::find(problems_.begin(), problems_.end(), problem) == problems_.end()) {
    problems_.push_back(problem);
  }
  return forced_ && forced_->first == problem ? &forced_->second : nullptr;
}

Choice choice_by_rules(const Tuning& tuning, const Problem& problem) {
  const Device& device = tuning.device();
  if (const Tuning::Found found = tuning.find(problem); found.rule != nullptr) {
    const LaunchParams& params = found.rule->params;
    const std::string objection = objection_to(params, problem, device);
    if (objection.empty()) return {completed(params, problem, device), !is_open(params)};
    // The shape of a rule for other extents need not exist for these.
    if (params.shape == Shape::automatic) warn_of_rule(found, objection);
  }
  return {completed({}, problem, device), false};
}

Choice choose_launch(const Tuning& tuning, const char* label, const Problem& problem,
                     const LaunchParams& wanted) {
  const LaunchParams* forced = current_trial != nullptr ? current_trial->visit(problem) : nullptr;
  if (forced == nullptr && is_open(wanted)) return recent_choices(tuning, problem);
  // The fields of a rule were measured together, so none of them joins the caller's.
  const LaunchParams& given = forced != nullptr ? *forced : wanted;
  const std::string objection = objection_to(given, problem, tuning.device());
  if (!objection.empty()) refuse_launch(label, objection);
  return {completed(given, problem, tuning.device()), false};
}

LaunchParams abandon_rule(const Tuning& tuning, const Problem& problem, const Error& refusal) {
  warn_of_rule(tuning.find(problem), refusal.what());
  Choice& choice = recent_choices(tuning, problem);
  choice = {completed({}, problem, tuning.device()), false};
  return choice.params;
}

}  // namespace dptab::detail
