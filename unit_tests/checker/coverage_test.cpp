#include "checker/coverage.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace dptab::checker::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(CheckerCoverage, EachInstantiationMustRunAtItsWidthWithSeveralWaves) {
  const std::vector<KernelShape> held = {
      {"Sum<4>", 32, 256}, {"Sum<4>", 64, 256}, {"Sum<9>", 32, 256}, {"OneWave", 64, 64}};
  const std::vector<KernelShape> ran = {
      {"Sum<4>", 32, 64}, {"Sum<4>", 32, 32}, {"Sum<4>", 64, 64}, {"OneWave", 64, 64}};
  EXPECT_THAT(kernels_not_run(held, ran), ElementsAre("Sum<4> ran only in teams of one wave of 64",
                                                      "Sum<9> never ran at 32 lanes"));
}

const Sources covered = {
    {"src/sum.cpp", "#include \"team/sum.hpp\"\nDPTAB_FOR_EACH_SPACE(X)\n"},
    {"src/team/sum.hpp", "struct Sum {\n  void operator()(const Team& team);\n};\n launch(s);\n"},
    {"src/host.cpp", "relaunch(s);  // no launch(), no TeamPolicy\n"}};

const std::vector<KernelShape> sum_ran = {{"dptab::Sum<4>", 32, 64}, {"dptab::Sum<4>", 64, 128}};

std::vector<std::string> gaps_with(const std::string& path, const std::string& text) {
  Sources sources = covered;
  sources[path] += text;
  return sources_that_escape(sources, {"src/sum.cpp"}, sum_ran);
}

TEST(CheckerCoverage, ALaunchMustBeReachedFromAKernelSource) {
  EXPECT_THAT(gaps_with("src/sum.cpp", "launch(s);\n"), IsEmpty());
  EXPECT_THAT(gaps_with("src/new.cpp", "dptab::launch(s);\n"),
              ElementsAre(HasSubstr("src/new.cpp launches kernels")));
  EXPECT_THAT(gaps_with("include/dptab/new.hpp", "launch(s);\n"),
              ElementsAre(HasSubstr("include/dptab/new.hpp launches kernels")));
  EXPECT_THAT(gaps_with("src/new.cpp", covered.at("src/sum.cpp")),
              ElementsAre(HasSubstr("src/new.cpp launches kernels")));
}

TEST(CheckerCoverage, AFunctorThatNothingInstantiatesIsNamed) {
  EXPECT_THAT(gaps_with("src/team/sum.hpp", "struct Su {\n  void operator()(const Team& t);\n"),
              ElementsAre("Su of src/team/sum.hpp never ran at 32 lanes",
                          "Su of src/team/sum.hpp never ran at 64 lanes"));
}

TEST(CheckerCoverage, NoKernelMayBypassTheTeamInterface) {
  EXPECT_THAT(gaps_with("src/sum.cpp", "Kokkos::TeamPolicy<Space> policy;\n"),
              ElementsAre("src/sum.cpp bypasses the team interface with TeamPolicy"));
}

}  // namespace
}  // namespace dptab::checker::test
