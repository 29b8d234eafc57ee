#include <gmock/gmock.h>

#include <thread>

#include "support.hpp"
#include "support/errors.hpp"
#include "tuning/default_launch.hpp"
#include "tuning/operations.hpp"
#include "tuning/rule_file.hpp"
#include "tuning/sources.hpp"
#include "tuning/trial.hpp"

namespace dptab::test {
namespace {

using namespace detail;  // NOLINT(google-build-using-namespace)
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr CallKind grad{Operation::se_a_grad, Scalar::f64};

Device card(const std::string& name, int compute_units = 100) {
  return {name, "sm_90", compute_units, 32, true};
}

Problem call(int width, Index atoms = 100, int neighbours = 46, CallKind kind = grad) {
  return {kind, atoms, width, neighbours, 2};
}

/// The team size tells the rules of a test apart.
Rule rule(int team_size, int width, Index max_size = 0, int neighbours = 0, CallKind kind = grad) {
  return {kind, width, neighbours, max_size, {Shape::waves, team_size, 4, 1}};
}

int team_for(std::vector<Rule> rules, const Problem& problem) {
  sort_rules(rules);
  const Rule* found = find_rule(rules, problem);
  return found == nullptr ? 0 : found->params.team_size;
}

TEST(RuleLookup, TheWidthIsMatchedExactlyElseTheNearestIsTaken) {
  const std::vector<Rule> rules{rule(3, 128), rule(1, 32), rule(2, 100)};
  const std::pair<int, int> expected[] = {{1, 1},   {32, 1},  {66, 1},  {67, 2},
                                          {100, 2}, {115, 3}, {5000, 3}};
  for (const auto& [width, team] : expected) EXPECT_EQ(team_for(rules, call(width)), team) << width;
}

TEST(RuleLookup, TheSmallestBucketThatFitsWinsElseTheLargest) {
  std::vector<Rule> rules{rule(2, 100, 1000), rule(1, 100, 10), rule(9, 101, 1)};
  const std::pair<Index, int> expected[] = {{0, 1}, {10, 1}, {11, 2}, {1000, 2}, {1LL << 40, 2}};
  for (const auto& [atoms, team] : expected) EXPECT_EQ(team_for(rules, call(100, atoms)), team);
  rules.push_back(rule(3, 100));
  EXPECT_EQ(team_for(rules, call(100, 1000)), 2);
  EXPECT_EQ(team_for(rules, call(100, 1001)), 3);
}

TEST(RuleLookup, NeighboursAreMatchedAfterTheWidth) {
  std::vector<Rule> rules{rule(1, 100, 0, 8), rule(2, 100, 0, 138), rule(3, 64, 0, 46)};
  EXPECT_EQ(team_for(rules, call(100, 1, 46)), 1);
  EXPECT_EQ(team_for(rules, call(100, 1, 92)), 2);
  rules.push_back(rule(4, 100));
  EXPECT_EQ(team_for(rules, call(100, 1, 92)), 4);
  EXPECT_EQ(team_for(rules, call(100, 1, 138)), 2);
}

TEST(RuleLookup, OperationScalarVariantAndAlignmentMustMatch) {
  for (const CallKind other :
       {CallKind{Operation::se_a_forward, Scalar::f64}, CallKind{Operation::se_a_grad, Scalar::f32},
        CallKind{Operation::se_a_grad, Scalar::f64, Variant::two_embed},
        CallKind{Operation::se_a_grad, Scalar::f64, Variant::plain, false}}) {
    EXPECT_EQ(team_for({rule(1, 100)}, call(100, 1, 46, other)), 0);
    EXPECT_EQ(team_for({rule(1, 100), rule(2, 8, 0, 0, other)}, call(100, 1, 46, other)), 2);
  }
}

TEST(RuleLookup, TheSizeOfSeRCountsItsLookups) {
  const CallKind kind{Operation::se_r_grad, Scalar::f64};
  const std::vector<Rule> rules{rule(1, 20, 460, 0, kind), rule(2, 20, 0, 0, kind)};
  EXPECT_EQ(team_for(rules, call(20, 10, 46, kind)), 1);
  EXPECT_EQ(team_for(rules, call(20, 10, 47, kind)), 2);
}

class Sources : public WithTuningFolder {
 protected:
  Tuning tuning_on(const Device& device, const std::vector<RuleSource>& sources) {
    return {device, sources, [this](const std::string& file, const std::string& cause) {
              warnings.push_back(file + ": " + cause);
            }};
  }

  /// Of the rule in force; 0 for the default.
  int team_on(const Device& device, const std::vector<RuleSource>& sources,
              const Problem& problem = call(100)) {
    const Choice choice = choice_by_rules(tuning_on(device, sources), problem);
    return choice.from_rule ? choice.params.team_size : 0;
  }

  static RuleSource source(RuleBook book) { return {"file", "file.json", std::move(book), ""}; }

  static DeviceRules entry(const std::string& name, int compute_units, int team_size) {
    return {name, "sm_90", compute_units, {rule(team_size, 100)}};
  }

  std::vector<std::string> warnings;
};

TEST_F(Sources, TheNameTellsApartDevicesOfTheSameHardware) {
  const std::vector<RuleSource> sources{source({entry("A", 100, 32), entry("B", 100, 64)})};
  EXPECT_EQ(team_on(card("A"), sources), 32);
  EXPECT_EQ(team_on(card("B"), sources), 64);
}

TEST_F(Sources, AnEmptyOrUnknownNameGoesByArchitectureAndComputeUnits) {
  const std::vector<RuleSource> sources{source({entry("A", 100, 32), entry("B", 80, 64)})};
  for (const std::string name : {"", "C"}) {
    EXPECT_EQ(team_on(card(name, 100), sources), 32);
    EXPECT_EQ(team_on(card(name, 80), sources), 64);
    EXPECT_EQ(team_on(card(name, 90), sources), 0);
    EXPECT_EQ(team_on({name, "sm_80", 100, 32}, sources), 0);
  }
  EXPECT_THAT(tuning_on(card("", 80), sources).layers()[0].verdict,
              AllOf(HasSubstr("1 rule of B"), HasSubstr("has no name")));
  EXPECT_EQ(team_on(card(""), {source({entry("A", 100, 32), entry("", 100, 64)})}), 64);
}

TEST_F(Sources, ASharedNameDoesNotJoinDevicesThatDifferInComputeUnits) {
  const std::vector<RuleSource> sources{source({entry("GPU", 100, 32), entry("GPU", 80, 64)})};
  EXPECT_EQ(team_on(card("GPU", 80), sources), 64);
  EXPECT_EQ(team_on(card("GPU", 60), sources), 0);
  EXPECT_EQ(team_on(card("GPU", 60), {source({{"GPU", "", 0, {rule(96, 100)}}})}), 96);
}

TEST_F(Sources, AKnownDeviceDoesNotTakeASiblingsRulesFromAnEarlierSource) {
  EXPECT_EQ(team_on(card("B"), {source({entry("A", 100, 32)}), source({entry("B", 100, 64)})}), 64);
  EXPECT_EQ(team_on(card("B"), {source({entry("", 100, 32)}), source({entry("B", 100, 64)})}), 32);
}

TEST_F(Sources, TuningOneOperationKeepsASiblingsRulesForTheOthers) {
  const DeviceRules own{"B", "", 0, {rule(96, 100, 0, 0, {Operation::se_t_grad, Scalar::f64})}};
  EXPECT_EQ(team_on(card("B"), {source({own}), source({entry("A", 100, 32)})}), 32);
}

TEST_F(Sources, MeasuredRulesLeaveDistantCallsToTheNextSource) {
  const CallKind norm{Operation::rms_norm, Scalar::f64};
  const Rule on_rows{norm, 1000, 0, 0, {Shape::automatic, 96}};
  const DeviceRules measured{"A", "", 0, {rule(32, 100, 0, 46), on_rows}, true};
  merge_into_rule_file(path("rules.json"), measured);
  const std::vector<RuleSource> sources{source(*read_rule_file(path("rules.json"))),
                                        source({entry("A", 100, 64)})};
  for (const Problem& near : {call(100), call(92), call(108), call(100, 1 << 30, 50)}) {
    EXPECT_EQ(team_on(card("A"), sources, near), 32);
  }
  for (const Problem& far : {call(90), call(112), call(100, 1, 52), call(100, 1, 0)}) {
    EXPECT_EQ(team_on(card("A"), sources, far), 64);
  }
  EXPECT_EQ(team_on(card("A"), sources, call(1240, 1, 0, norm)), 96);
  EXPECT_EQ(team_on(card("A"), sources, call(1260, 1, 0, norm)), 0);
}

TEST_F(Sources, TheCallerThenTheVariableThenTheCacheThenTheShippedRulesThenTheDefault) {
  const DeviceRules shipped = shipped_rules().at(0);
  const Device device{shipped.name, shipped.architecture, shipped.compute_units, 32, true};
  const auto role = [&](const Problem& problem) {
    const Tuning tuning = tuning_on(device, read_rule_sources());
    const Tuning::Layer* layer = tuning.find(problem).layer;
    return layer == nullptr ? "default" : layer->role;
  };
  const auto save = [&](const std::string& file, int team_size) {
    merge_into_rule_file(file, {device.name, "", 0, {rule(team_size, 100)}});
  };
  EXPECT_EQ(role(call(100)), "shipped");
  save(cache_path(), 96);
  EXPECT_EQ(role(call(100)), "cache");
  save(path("site.json"), 160);
  setenv("DPTAB_TUNING", path("site.json").c_str(), 1);
  EXPECT_EQ(role(call(100)), "DPTAB_TUNING");
  EXPECT_EQ(role(call(100, 1, 46, {Operation::se_a_grad, Scalar::f32})), "shipped");
  EXPECT_EQ(role(call(100, 1, 46, {Operation::se_a_grad, Scalar::f32, Variant::large_basis})),
            "default");

  const Tuning& tuning = tuning_for(device);
  EXPECT_EQ(choose_launch(tuning, "test", call(100), {}).params, rule(160, 100).params);
  const LaunchParams own{Shape::tiled, 64};
  EXPECT_EQ(choose_launch(tuning, "test", call(100), own).params,
            completed(own, call(100), device));
  setenv("DPTAB_TUNING", "none", 1);
  EXPECT_EQ(role(call(100)), "default");
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Sources, RulesThatTheDeviceCannotLaunchGiveOneWarningAndTheDefault) {
  Rule odd_lanes = rule(64, 32);
  odd_lanes.params.lanes_per_item = 3;
  Rule too_wide = rule(64, 200);
  too_wide.params.shape = Shape::contracted;
  const std::vector<RuleSource> sources{
      source({{"A", "", 0, {rule(48, 8), rule(2048, 16), odd_lanes, rule(64, 100), too_wide}}})};
  const Tuning tuning = tuning_on(card("A"), sources);
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("file.json"), HasSubstr("4 rules"),
                                          HasSubstr("multiple of 32 up to 256, got 48"))));
  for (const int width : {8, 16, 32, 200}) {
    EXPECT_EQ(choice_by_rules(tuning, call(width)).params, completed({}, call(width), card("A")));
  }
  EXPECT_EQ(choice_by_rules(tuning, call(100)).params.team_size, 64);
}

TEST_F(Sources, AShapeThatExistsOnlyAtTheRulesWidthLeavesOthersToTheDefault) {
  Rule contracted = rule(64, 128);
  contracted.params.shape = Shape::contracted;
  const std::vector<RuleSource> sources{source({{"A", "", 0, {contracted}}})};
  EXPECT_EQ(team_on(card("A"), sources, call(128)), 64);
  EXPECT_EQ(team_on(card("A"), sources, call(130)), 0);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Sources, ADamagedFileGivesOneWarningThatNamesTheCause) {
  const auto with_rule = [](const std::string& fields) {
    return file_with(R"({"name": "A", "rules": [{"operation": "scan", )" + fields + "}]}");
  };
  const std::string whole = with_rule(R"("scalar": "f32")");
  const std::pair<std::string, const char*> files[] = {
      {"", "the JSON is damaged"},
      {whole.substr(0, whole.size() - 9), "the JSON is damaged"},
      {std::string("\x89HDF\r\n\x1a\n\0\0", 10), "the JSON is damaged"},
      {std::string(100000, '['), "nests more than"},
      {"[]", "must be an object"},
      {"{}", "format: is missing"},
      {R"({"format": "dptab-tuning", "version": 2, "new": 1})", "version: is 2, but"},
      {file_with(R"({"architecture": "sm_90"})"), "devices[0]: needs a name"},
      {with_rule(R"("scalar": "double")"), "rules[0].scalar: must be one of f64, f32"},
      {with_rule(R"("scalar": "bf16")"), "rules[0]: dptab has no kernel for scan bf16"},
      {with_rule(R"("scalar": "f32", "teamsize": 64)"), "rules[0].teamsize"},
      {with_rule(R"("scalar": "f32", "team_size": "64")"), "team_size: must be a number"},
      {with_rule(R"("scalar": "f32", "team_size": 1e30)"), "team_size: must be a whole number"},
      {with_rule(R"("scalar": "f32", "max_size": -1)"), "max_size: must be a whole number"},
      {with_rule(R"("scalar": "f32", "width": NaN)"), "width: must be a number"}};
  for (const auto& [text, cause] : files) {
    warnings.clear();
    const std::string file = write("dptab/tuning.json", text);
    EXPECT_EQ(team_on(card("A"), read_rule_sources()), 0);
    EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr(file), HasSubstr(cause))));
    DPTAB_EXPECT_ERROR(merge_into_rule_file(file, entry("A", 100, 32)), cause);
    EXPECT_EQ(std::filesystem::file_size(file), text.size());
  }
}

TEST_F(Sources, OnlyAFileThatTheUserNamedMustExist) {
  tuning_on(card("A"), read_rule_sources());
  EXPECT_THAT(warnings, IsEmpty());
  for (const std::string& name : {path("gone.json"), path("")}) {
    setenv("DPTAB_TUNING", name.c_str(), 1);
    tuning_on(card("A"), read_rule_sources());
  }
  EXPECT_THAT(warnings,
              ElementsAre(HasSubstr("gone.json: no such file"), HasSubstr("not a regular file")));
}

using RuleFile = Sources;

TEST_F(RuleFile, OpensVersion1) {
  const std::string file = write("v1.json", "\xEF\xBB\xBF" + file_with(R"(
      {"name": "A", "architecture": "sm_90", "compute_units": 100, "rules": [
       {"operation": "se_a_grad", "variant": "two_embed", "scalar": "f32", "aligned": false,
        "width": 25, "neighbours": 46, "max_size": 8589934592, "shape": "tiled", "team_size": 64,
        "lanes_per_item": 8, "items_per_thread": 1},
       {"operation": "scan", "scalar": "i64", "team_size": 512}]})"));
  const std::vector<Rule> expected{
      {{Operation::se_a_grad, Scalar::f32, Variant::two_embed, false},
       25,
       46,
       Index{1} << 33,
       {Shape::tiled, 64, 8, 1}},
      {{Operation::scan, Scalar::i64}, 1, 0, 0, {Shape::automatic, 512}}};
  EXPECT_EQ(read_rule_file(file)->at(0).rules, expected);
  merge_into_rule_file(file, entry("a \"quoted\"\\name", 80, 32));
  EXPECT_EQ(read_rule_file(file)->at(0).rules, expected);
  EXPECT_EQ(read_rule_file(file)->at(1).name, "a \"quoted\"\\name");
}

TEST_F(RuleFile, ASecondEntryForADeviceAddsToTheFirst) {
  const std::string file = write("pasted.json", file_with(R"(
      {"name": "A", "rules": [{"operation": "scan", "scalar": "i64"}]},
      {"name": "A", "rules": [{"operation": "scan", "scalar": "i32"}]})"));
  EXPECT_EQ(read_rule_file(file)->at(0).rules.size(), 2U);
}

TEST_F(RuleFile, MergingReplacesOnlyTheLinesThatWereMeasuredAgain) {
  const std::string file = path("new/folder/rules.json");
  merge_into_rule_file(file, {"A", "sm_90", 100, {rule(32, 8), rule(32, 100, 50), rule(64, 100)}});
  merge_into_rule_file(file, entry("B", 100, 96));
  merge_into_rule_file(file, entry("", 100, 128));
  merge_into_rule_file(file, entry("A", 80, 160));
  merge_into_rule_file(file, entry("A", 100, 192));
  merge_into_rule_file(file, entry("", 100, 224));
  const RuleBook book = *read_rule_file(file);
  ASSERT_EQ(book.size(), 4U);
  EXPECT_THAT(book[0].rules, ElementsAre(rule(32, 8), rule(192, 100)));
  EXPECT_THAT(book[1].rules, ElementsAre(rule(96, 100)));
  EXPECT_THAT(book[2].rules, ElementsAre(rule(224, 100)));
  EXPECT_THAT(book[3].rules, ElementsAre(rule(160, 100)));
  const std::filesystem::directory_iterator files(path("new/folder"));
  EXPECT_EQ(std::distance(files, {}), 1);
}

TEST_F(RuleFile, SweepsThatSaveAtOnceLoseNothing) {
  std::vector<std::thread> sweeps;
  sweeps.reserve(4);
  for (const char* name : {"A", "B", "C", "D"}) {
    sweeps.emplace_back([&, name] {
      for (int width = 1; width <= 5; ++width) {
        merge_into_rule_file(path("rules.json"), {name, "", 0, {rule(32, width)}});
      }
    });
  }
  for (std::thread& sweep : sweeps) sweep.join();
  const RuleBook book = *read_rule_file(path("rules.json"));
  ASSERT_EQ(book.size(), 4U);
  for (const DeviceRules& device : book) EXPECT_EQ(device.rules.size(), 5U);
}

using ShippedRules = Sources;

TEST_F(ShippedRules, AreThoseOfTheFilesAndCanAllBeLaunched) {
  const RuleBook shipped = shipped_rules();
  std::size_t files = 0;
  for (const auto& file : std::filesystem::directory_iterator(DPTAB_SHIPPED_RULES_DIR)) {
    const DeviceRules stored = read_rule_file(file.path())->at(0);
    const Device device{stored.name, stored.architecture, stored.compute_units, 32, true};
    const DeviceRules* compiled = find_by_name(shipped, device);
    ASSERT_NE(compiled, nullptr) << file.path();
    EXPECT_TRUE(compiled->rules == stored.rules) << file.path();
    EXPECT_TRUE(compiled->nearby_only && stored.nearby_only) << file.path();
    tuning_on(device, read_rule_sources());
    ++files;
  }
  EXPECT_EQ(files, shipped.size());
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(ShippedRules, ServeTheH100AndTheH200AndNoOtherHardware) {
  const auto shipped_for = [&](const Device& device) {
    return tuning_on(device, read_rule_sources()).layers().back();
  };
  const Tuning::Layer h100 = shipped_for(card("NVIDIA H100 80GB HBM3", 132));
  const Tuning::Layer h200 = shipped_for(card("NVIDIA H200", 132));
  EXPECT_THAT(h100.verdict, HasSubstr("matched by name"));
  EXPECT_THAT(h200.verdict, HasSubstr("matched by name"));
  EXPECT_FALSE(h100.rules == h200.rules);
  EXPECT_TRUE(shipped_for(card("", 132)).rules == h100.rules);
  for (const Device& other :
       {card("NVIDIA H100 PCIe", 114), card("", 114),
        Device{"NVIDIA A100-SXM4-80GB", "sm_80", 108, 32}, Device{"", "gfx942", 304, 64}}) {
    EXPECT_EQ(shipped_for(other).verdict, "no rules for this device");
  }
}

TEST(DefaultLaunch, SuitsAnyDeviceAndExtents) {
  for (const sweep::Line& line : sweep::kernel_lines({true, {}, {Scalar::f64}, {1}, {1}, {}})) {
    for (const Device& device : {card("", 132), card("", 1), Device{"", "gfx90a", 110, 64}}) {
      for (const int width : {1, 7, 100, 1025, (1 << 30) - 1, 1 << 30}) {
        for (const auto& [items, neighbours] :
             {std::pair<Index, int>{0, 0}, {1, 1}, {192, 46}, {Index{1} << 31, 1600}}) {
          const int pack = 2 - width % 2;
          Problem problem{line.kind, items, width, neighbours, pack, 0, 512};
          problem.kind.aligned = pack > 1;
          const LaunchParams params = completed({}, problem, device);
          EXPECT_EQ(objection_to(params, problem, device), "") << describe(line.kind);
          EXPECT_GT(params.team_size, 0);
          EXPECT_GT(params.items_per_thread, 0);
        }
      }
    }
  }
}

}  // namespace
}  // namespace dptab::test
