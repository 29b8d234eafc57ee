// The sweep on a made-up device, whose times and faults the tests decide.

#include <gmock/gmock.h>

#include <dptab/io/model.hpp>

#include "support.hpp"
#include "support/errors.hpp"
#include "tuning/operations.hpp"
#include "tuning/sources.hpp"

namespace dptab::test {
namespace {

using detail::CallKind;
using detail::Operation;
using detail::Rule;
using detail::Scalar;
using testing::Contains;
using testing::ElementsAre;
using testing::Not;

constexpr CallKind scan{Operation::scan, Scalar::f32};

LaunchParams teams_of(int size) { return {Shape::automatic, size}; }

class MadeUpBench : public sweep::Bench {
 public:
  std::function<double(int team_size, Index items)> microseconds;
  double first_clocks_lead = 0;  ///< in microseconds
  int wrong_team = 0;
  int refused_team = 0;
  std::vector<int> timed;
  std::vector<detail::RuleSource> sources;

  const detail::Tuning& tuning() const override {
    if (!tuning_) {
      tuning_ = std::make_unique<detail::Tuning>(detail::Device{"made up", "none", 4, 32}, sources,
                                                 detail::warn_once);
    }
    return *tuning_;
  }
  std::unique_ptr<sweep::Workload> workload(const sweep::Line& /*line*/) override {
    return std::make_unique<Scan>(*this);
  }
  std::unique_ptr<sweep::Stopwatch> stopwatch() override { return std::make_unique<Clock>(*this); }

  std::vector<sweep::Point> measure(const std::vector<Index>& items) {
    return sweep::Sweep(*this).measure({scan, 1, 0, items, {}}, [](const sweep::Point&) {});
  }

 private:
  struct Scan : sweep::Workload {
    explicit Scan(MadeUpBench& owner) : bench(owner) {}
    void resize(Index items) override { bench.items_ = items; }
    void run() override {
      bench.team_ =
          choose_launch(bench.tuning(), "scan", {scan, bench.items_}, {}).params.team_size;
      if (bench.team_ == bench.refused_team) detail::refuse_launch("scan", "too much scratch");
    }
    std::string check() override {
      run();
      return bench.team_ == bench.wrong_team ? "a sum is wrong" : "";
    }
    MadeUpBench& bench;
  };

  struct Clock : sweep::Stopwatch {
    explicit Clock(MadeUpBench& owner)
        : bench(owner), lead(std::exchange(owner.first_clocks_lead, 0)) {}
    void load(std::function<void()> given, int /*calls*/) override { call = std::move(given); }
    double seconds() override {
      call();
      bench.timed.push_back(bench.team_);
      return 1e-6 * (bench.microseconds(bench.team_, bench.items_) - lead);
    }
    MadeUpBench& bench;
    double lead;
    std::function<void()> call;
  };

  mutable std::unique_ptr<detail::Tuning> tuning_;
  Index items_ = 0;
  int team_ = 0;
};

TEST(Sweep, ComparesTheDefaultAndTheRuleInForceWithTheBest) {
  MadeUpBench bench;
  bench.microseconds = [](int team, Index) { return 10.0 + std::abs(team - 64); };
  bench.sources = {{"file", "", {{"made up", "", 0, {{scan, 1, 0, 0, teams_of(96)}}}}, ""}};
  const sweep::Point point = bench.measure({1000}).at(0);
  EXPECT_EQ(point.best.params, teams_of(64));
  EXPECT_DOUBLE_EQ(point.best.seconds, 10e-6);
  EXPECT_DOUBLE_EQ(point.in_force.seconds, 42e-6);
  EXPECT_DOUBLE_EQ(point.by_default.seconds, 1e-6 * (point.by_default.params.team_size - 54));
  EXPECT_TRUE(point.best.refined && point.in_force.refined && point.by_default.refined);
}

TEST(Sweep, ALuckyGraphFavoursNoBriefKernel) {
  MadeUpBench bench;
  bench.microseconds = [](int team, Index) { return team == 64 ? 2.0 : 2.1; };
  bench.first_clocks_lead = 0.15;
  const sweep::Point point = bench.measure({1000}).at(0);
  EXPECT_EQ(point.best.params, teams_of(64));
  EXPECT_DOUBLE_EQ(point.best.seconds, 2e-6);
}

TEST(Sweep, OneHiccupDoesNotKeepTheBestOutOfTheFinal) {
  MadeUpBench bench;
  bench.microseconds = [&](int team, Index) {
    if (team != 64) return 180.0;
    return std::count(bench.timed.begin(), bench.timed.end(), 64) == 1 ? 500.0 : 150.0;
  };
  EXPECT_EQ(bench.measure({100000}).at(0).chosen, teams_of(64));
}

/// Teams of 64 take `early` through their first look and the final, and `late` from then on.
sweep::Point contest_with_rule_of_128(double early, double late) {
  MadeUpBench bench;
  bench.sources = {{"file", "", {{"made up", "", 0, {{scan, 1, 0, 0, teams_of(128)}}}}, ""}};
  bench.microseconds = [&](int team, Index) {
    if (team != 64) return team == 128 ? 10.0 : 20.0;
    return std::count(bench.timed.begin(), bench.timed.end(), 64) <= 7 ? early : late;
  };
  return bench.measure({100000}).at(0);
}

TEST(Sweep, ANarrowWinCountsOnlyIfItIsRepeated) {
  const sweep::Point lucky = contest_with_rule_of_128(9.4, 10.1);
  EXPECT_EQ(lucky.chosen, teams_of(128));
  EXPECT_DOUBLE_EQ(lucky.best.seconds, 10e-6);

  const sweep::Point repeated = contest_with_rule_of_128(9.4, 9.5);
  EXPECT_EQ(repeated.chosen, teams_of(64));
  EXPECT_DOUBLE_EQ(repeated.best.seconds, 9.5e-6);
}

TEST(Sweep, AClearWinIsNotTimedAgain) {
  EXPECT_DOUBLE_EQ(contest_with_rule_of_128(9, 11).best.seconds, 9e-6);
}

TEST(Sweep, NeitherTimesNorChoosesACandidateThatIsWrongOrRefused) {
  MadeUpBench bench;
  bench.microseconds = [](int team, Index) { return team; };
  bench.wrong_team = 32;
  bench.refused_team = 64;
  const sweep::Point point = bench.measure({100000}).at(0);
  EXPECT_EQ(point.chosen, teams_of(128));
  EXPECT_THAT(point.faults, ElementsAre(std::pair(teams_of(32), "a sum is wrong")));
  EXPECT_THAT(bench.timed, Not(Contains(32)));
}

TEST(Sweep, ReplacesARuleInForceThatIsWrong) {
  MadeUpBench bench;
  bench.microseconds = [](int team, Index) { return team; };
  bench.sources = {{"file", "", {{"made up", "", 0, {{scan, 1, 0, 0, teams_of(32)}}}}, ""}};
  bench.wrong_team = 32;
  const sweep::Point point = bench.measure({100000}).at(0);
  EXPECT_EQ(point.chosen, teams_of(64));
  EXPECT_EQ(point.faults.size(), 1U);
}

TEST(Sweep, StopsIfTheDefaultIsWrong) {
  MadeUpBench bench;
  bench.microseconds = [](int, Index) { return 1; };
  bench.wrong_team = bench.measure({1000}).at(0).by_default.params.team_size;
  DPTAB_EXPECT_ERROR(bench.measure({1000}), "fails at width 1 and size 1000: a sum is wrong");
}

TEST(Sweep, MakesARuleForEachStretchOfSizesWithOneWinner) {
  MadeUpBench bench;
  bench.microseconds = [](int team, Index items) {
    // At 4,000 and at 640,000, teams of 128 win by too little to matter.
    if (team == 128 && (items == 4000 || items == 640000)) return 9.95;
    return team == (items < 10000 ? 64 : (items < 100000 ? 32 : 512)) ? 10.0 : 20.0;
  };
  EXPECT_THAT(sweep::rules_from(bench.measure({1000, 4000, 16000, 40000, 640000})),
              ElementsAre(Rule{scan, 1, 0, 8000, teams_of(64)},
                          Rule{scan, 1, 0, 160000, teams_of(32)}, Rule{scan, 1, 0, 0, {}}));
}

std::vector<std::string> described(const std::vector<sweep::Line>& lines) {
  std::vector<std::string> texts;
  texts.reserve(lines.size());
  for (const sweep::Line& line : lines) {
    texts.push_back(detail::concat(describe(line.kind), ' ', line.width, 'x', line.neighbours));
  }
  return texts;
}

TEST(SweepGrid, TheFullGridHasEveryKernelThatTakesRulesAndTheQuickOneIsPartOfIt) {
  const std::vector<std::string> full = described(sweep::kernel_lines({true, {}, {}, {}, {}, {}}));
  for (const std::string& name : detail::names_of<Operation>()) {
    if (name.rfind("model", 0) == 0) continue;
    EXPECT_THAT(full, Contains(testing::StartsWith(name + " f32")));
  }
  const std::vector<std::string> quick = described(sweep::kernel_lines({}));
  EXPECT_THAT(quick, testing::IsSubsetOf(full));
  EXPECT_LT(quick.size(), full.size() / 4);
}

TEST(SweepGrid, TheUsersValuesReplaceTheGrids) {
  const std::vector<sweep::Line> lines =
      sweep::kernel_lines({false,
                           {Operation::se_t_grad_grad, Operation::softmax},
                           {Scalar::f32},
                           {9, 7, 9},
                           {5},
                           {8, 2}});
  EXPECT_THAT(described(lines), ElementsAre("se_t_grad_grad f32 7x5", "se_t_grad_grad f32 9x5",
                                            "softmax f32 7x0", "softmax f32 9x0"));
  EXPECT_THAT(lines[0].items, ElementsAre(2, 8));
}

TEST(SweepGrid, RefusesADescriptorThatWouldExhaustTheHost) {
  DPTAB_EXPECT_ERROR(sweep::kernel_lines({false, {}, {}, {100000}, {}, {}}),
                     "se_a_forward can be tuned up to a width of 8192");
  EXPECT_EQ(sweep::kernel_lines({false, {Operation::softmax}, {}, {100000}, {}, {}}).size(), 4U);
}

TEST(SweepGrid, AModelGivesItsOwnShapes) {
  const potential::Model model = io::read_model(DPTAB_DATA_DIR "/water_small.dp");
  const potential::Descriptor& d = model.descriptors.at(0);
  const int width = d.embeddings.at(0).layers.back().outputs;
  const auto at = [&](int slots) { return detail::concat("se_a_grad f64 ", width, 'x', slots); };
  EXPECT_THAT(described(sweep::model_lines(
                  model, {false, {Operation::se_a_grad}, {Scalar::f64}, {}, {}, {}})),
              ElementsAre(at(d.sel.at(0)), at(d.sel.at(1))));
}

}  // namespace
}  // namespace dptab::test
