#include "sweep/sweep.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <optional>

#include "sweep/candidates.hpp"
#include "tuning/default_launch.hpp"
#include "tuning/operations.hpp"
#include "tuning/sources.hpp"
#include "tuning/trial.hpp"

namespace dptab::sweep {
namespace {

using detail::Problem;
using detail::Rule;

/// A timing lasts at least this long, so that its own few microseconds count little.
constexpr double first_look_seconds = 100e-6;
constexpr double round_seconds = 400e-6;
constexpr int most_calls = 128;
constexpr std::size_t most_finalists = 6;
constexpr double finalist_margin = 1.12;
/// Besides the fastest: the default, the choice in force and that of the size before.
constexpr std::size_t stopwatch_count = most_finalists + 3;

/// A smaller gain is noise, and one up to `clear_gain` may be luck.
constexpr double least_gain = 1.025;
constexpr double clear_gain = 1.08;

struct Heat {
  std::size_t rounds;
  std::ptrdiff_t dropped;  ///< of the fastest rounds, and as many of the slowest
  /// A kernel takes up to 0.15 us longer in one recorded graph than in another, so briefer ones
  /// than this move on to the next stopwatch in every round.
  double brief_seconds;
};
constexpr Heat final_heat{5, 1, 6e-6};
constexpr Heat run_off{2 * stopwatch_count, 2, 30e-6};

/// Where se_a is bound by the caches, a small gain would not hold for other inputs.
double worthwhile_gain(const Problem& problem, double seconds) {
  return is_se_a(problem.kind.operation) && seconds > 100e-6 ? 1.04 : least_gain;
}

double mean_without_extremes(std::vector<double> times, std::ptrdiff_t dropped) {
  std::sort(times.begin(), times.end());
  const auto first = times.begin() + dropped;
  const auto end = times.end() - dropped;
  return std::accumulate(first, end, 0.0) / static_cast<double>(end - first);
}

Rule rule_for(const Problem& problem, const LaunchParams& params) {
  return {problem.kind, problem.width, problem.neighbours, 0, params};
}

bool same_line(const Problem& a, const Problem& b) {
  const Rule first = rule_for(a, {});
  const Rule second = rule_for(b, {});
  return first.line() == second.line();
}

/// The contest of one problem's candidates.
class Contest {
 public:
  Contest(Workload& workload, detail::Trial& trial, const detail::Tuning& tuning,
          const Problem& problem, std::vector<std::unique_ptr<Stopwatch>>& stopwatches)
      : workload_(workload), trial_(trial), tuning_(tuning), stopwatches_(stopwatches) {
    point_.problem = problem;
  }

  Point run(const std::optional<LaunchParams>& earlier_choice) {
    const Problem& problem = point_.problem;
    const detail::Device& device = tuning_.device();
    // Candidates enter first, so that a rule takes their form, which suits nearby widths too.
    const LaunchParams by_default = detail::completed({}, problem, device);
    estimate(by_default);
    for (const LaunchParams& params : candidates(problem, device)) enter(params);
    const std::optional<std::size_t> first = enter(by_default);
    if (!first) fail(by_default);
    const LaunchParams by_rules = detail::choice_by_rules(tuning_, problem).params;
    const std::size_t second = enter(by_rules).value_or(*first);
    std::optional<std::size_t> third;
    if (earlier_choice) third = enter(*earlier_choice);

    refine({*first, second, third.value_or(*first)});
    const std::vector<Timing>& timings = point_.timings;
    point_.by_default = timings[*first];
    point_.in_force = timings[second];
    point_.best = timings[by_time().front()];
    const double good_enough = worthwhile_gain(problem, point_.best.seconds) * point_.best.seconds;
    point_.chosen = point_.best.params;
    if (third && timings[*third].seconds <= good_enough) point_.chosen = timings[*third].params;
    // The default follows the extents, and so suits the calls between two points better.
    if (point_.by_default.seconds <= good_enough) point_.chosen = {};
    return point_;
  }

 private:
  std::function<void()> call_with(const LaunchParams& params) {
    return [this, params] {
      trial_.force(point_.problem, params);
      workload_.run();
    };
  }

  int calls_for(double seconds) const {
    return static_cast<int>(std::clamp(std::ceil(seconds / rough_seconds_), 1.0, 1.0 * most_calls));
  }

  /// The first call also loads the kernel.
  void estimate(const LaunchParams& params) {
    Stopwatch& stopwatch = *stopwatches_[0];
    stopwatch.load(call_with(params), 1);
    stopwatch.seconds();
    rough_seconds_ = stopwatch.seconds();
    if (rough_seconds_ > first_look_seconds) return;
    stopwatch.load(call_with(params), 16);
    rough_seconds_ = stopwatch.seconds();
  }

  /// On rows, the accesses per thread only lead to the other two.
  bool same_launch(const LaunchParams& a, const LaunchParams& b) const {
    LaunchParams first = detail::completed(a, point_.problem, tuning_.device());
    const LaunchParams second = detail::completed(b, point_.problem, tuning_.device());
    if (detail::info_of(point_.problem.kind.operation).family == detail::Family::rows) {
      first.items_per_thread = second.items_per_thread;
    }
    return first == second;
  }

  const std::string* fault_of(const LaunchParams& params) const {
    for (const auto& [wrong, fault] : point_.faults) {
      if (same_launch(wrong, params)) return &fault;
    }
    return nullptr;
  }

  [[noreturn]] void fail(const LaunchParams& params) const {
    const std::string* fault = fault_of(params);
    throw Error(detail::concat(detail::describe(point_.problem.kind), ": the default, ",
                               describe(params), ", fails at width ", point_.problem.width,
                               " and size ", point_.problem.items, ": ",
                               fault != nullptr ? *fault : "it cannot be launched"));
  }

  /// The place of its timing; nothing if it cannot be launched or its results are wrong.
  std::optional<std::size_t> enter(const LaunchParams& params) {
    std::vector<Timing>& timings = point_.timings;
    for (std::size_t i = 0; i < timings.size(); ++i) {
      if (same_launch(timings[i].params, params)) return i;
    }
    if (fault_of(params) != nullptr) return std::nullopt;
    trial_.force(point_.problem, params);
    try {
      if (std::string fault = workload_.check(); !fault.empty()) {
        point_.faults.emplace_back(params, std::move(fault));
        return std::nullopt;
      }
    } catch (const detail::LaunchRefused&) {
      return std::nullopt;
    }
    Stopwatch& stopwatch = *stopwatches_[0];
    stopwatch.load(call_with(params), calls_for(first_look_seconds));
    // One hiccup of the host must not keep the best out of the final.
    timings.push_back({params, std::min(stopwatch.seconds(), stopwatch.seconds()), false});
    return timings.size() - 1;
  }

  /// The places of the timings: the refined ones first, and then the fastest.
  std::vector<std::size_t> by_time() const {
    const std::vector<Timing>& timings = point_.timings;
    std::vector<std::size_t> order(timings.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
      return std::pair(!timings[a].refined, timings[a].seconds) <
             std::pair(!timings[b].refined, timings[b].seconds);
    });
    return order;
  }

  double behind_the_best(std::size_t place) const {
    return point_.timings[place].seconds / point_.timings[by_time().front()].seconds;
  }

  std::vector<std::size_t> with_the_fastest(std::vector<std::size_t> places, double margin) const {
    std::vector<std::size_t> order = by_time();
    order.resize(std::min(order.size(), most_finalists));
    std::copy_if(order.begin(), order.end(), std::back_inserter(places),
                 [&](std::size_t place) { return behind_the_best(place) <= margin; });
    std::sort(places.begin(), places.end());
    places.erase(std::unique(places.begin(), places.end()), places.end());
    return places;
  }

  void refine(const std::vector<std::size_t>& incumbents) {
    time_in_turns(with_the_fastest(incumbents, finalist_margin), final_heat);
    // The fastest of several noisy times flatters its candidate, so a narrow win must be repeated.
    const auto narrowly_beaten = [&](std::size_t place) {
      const double ratio = behind_the_best(place);
      return ratio > least_gain && ratio < clear_gain;
    };
    if (std::any_of(incumbents.begin(), incumbents.end(), narrowly_beaten)) {
      time_in_turns(with_the_fastest(incumbents, clear_gain), run_off);
    }
  }

  /// In turns, a drifting clock favours none. Only these are refined afterwards.
  void time_in_turns(const std::vector<std::size_t>& places, const Heat& heat) {
    std::vector<Timing>& timings = point_.timings;
    const std::size_t shift = rough_seconds_ < heat.brief_seconds ? 1 : 0;
    std::vector<std::vector<double>> times(places.size());
    for (std::size_t round = 0; round < heat.rounds; ++round) {
      const auto stopwatch = [&](std::size_t i) -> Stopwatch& {
        return *stopwatches_[(i + shift * round) % stopwatch_count];
      };
      for (std::size_t i = 0; i < times.size() && (round == 0 || shift != 0); ++i) {
        stopwatch(i).load(call_with(timings[places[i]].params), calls_for(round_seconds));
      }
      for (std::size_t i = 0; i < times.size(); ++i) times[i].push_back(stopwatch(i).seconds());
    }
    for (Timing& timing : timings) timing.refined = false;
    for (std::size_t i = 0; i < times.size(); ++i) {
      timings[places[i]].seconds = mean_without_extremes(times[i], heat.dropped);
      timings[places[i]].refined = true;
    }
  }

  Workload& workload_;
  detail::Trial& trial_;
  const detail::Tuning& tuning_;
  std::vector<std::unique_ptr<Stopwatch>>& stopwatches_;
  Point point_;
  double rough_seconds_ = 1;
};

/// A table may turn out not to reduce, and the evaluator knows its variant only when it runs.
bool belongs_to(const Problem& problem, const Line& line) {
  return problem.kind.operation == line.kind.operation &&
         (line.potential || problem.kind.variant == line.kind.variant);
}

}  // namespace

Sweep::Sweep(Bench& bench) : bench_(bench) {
  while (stopwatches_.size() < stopwatch_count) stopwatches_.push_back(bench.stopwatch());
}

std::vector<Point> Sweep::measure(const Line& line,
                                  const std::function<void(const Point&)>& report) {
  const std::unique_ptr<Workload> workload = bench_.workload(line);
  std::vector<Point> points;
  for (const Index items : line.items) {
    workload->resize(items);
    detail::Trial trial;
    workload->run();
    for (const Problem& problem : std::vector<Problem>(trial.problems())) {
      if (!belongs_to(problem, line)) continue;
      std::optional<LaunchParams> earlier_choice;
      for (const Point& point : points) {
        if (same_line(point.problem, problem)) earlier_choice = point.chosen;
      }
      Contest contest(*workload, trial, bench_.tuning(), problem, stopwatches_);
      report(points.emplace_back(contest.run(earlier_choice)));
    }
  }
  return points;
}

std::vector<Rule> rules_from(const std::vector<Point>& points) {
  std::vector<Rule> measured;
  for (const Point& point : points) {
    measured.push_back(rule_for(point.problem, point.chosen));
    measured.back().max_size = detail::size_of(point.problem);
  }
  detail::sort_rules(measured);
  std::vector<Rule> rules;
  for (auto rule = measured.begin(); rule != measured.end(); ++rule) {
    const auto next = rule + 1;
    const bool last = next == measured.end() || next->line() != rule->line();
    if (!last && (next->params == rule->params || next->max_size == rule->max_size)) continue;
    rules.push_back(*rule);
    rules.back().max_size =
        last ? 0
             : static_cast<Index>(std::sqrt(static_cast<double>(rule->max_size) *
                                            static_cast<double>(next->max_size)));
  }
  return rules;
}

std::string describe(const LaunchParams& params) {
  return detail::concat(detail::rule_name(params.shape), ':', params.team_size, ':',
                        params.lanes_per_item, ':', params.items_per_thread);
}

}  // namespace dptab::sweep
