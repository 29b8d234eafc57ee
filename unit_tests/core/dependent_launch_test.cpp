#include <gtest/gtest.h>

#include <cstdlib>
#include <dptab/core/dependent_launch.hpp>

namespace dptab::test {
namespace {

constexpr const char* needs_hopper = "dependent launch needs Hopper or later, and CUDA 12.3";

TEST(DependentLaunch, follows_the_setter) {
  if (!dependent_launch_supported()) GTEST_SKIP() << needs_hopper;
  const bool before = dependent_launch_enabled();
  enable_dependent_launch(false);
  EXPECT_FALSE(dependent_launch_enabled());
  enable_dependent_launch(true);
  EXPECT_TRUE(dependent_launch_enabled());
  enable_dependent_launch(before);
}

/// Exits with 1 if launches overlap under this value of the variable, and else with 0.
[[noreturn]] void exit_with_setting(const char* value) {
  // The variable is read once, so each case needs a process that starts afresh.
  setenv("DPTAB_DEPENDENT_LAUNCH", value, 1);  // NOLINT(concurrency-mt-unsafe)
  std::_Exit(dependent_launch_enabled() ? 1 : 0);
}

TEST(DependentLaunch, follows_the_environment) {
  if (!dependent_launch_supported()) GTEST_SKIP() << needs_hopper;
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_setting("0"), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(exit_with_setting("1"), testing::ExitedWithCode(1), "");
}

TEST(DependentLaunch, warns_of_other_values_in_the_environment) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_setting("off"),
              testing::ExitedWithCode(dependent_launch_supported() ? 1 : 0),
              "DPTAB_DEPENDENT_LAUNCH must be 0 or 1; ignoring 'off'");
}

}  // namespace
}  // namespace dptab::test
