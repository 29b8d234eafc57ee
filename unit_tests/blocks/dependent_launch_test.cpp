#include <gtest/gtest.h>

#include <cstdlib>
#include <dptab/core/dependent_launch.hpp>

namespace dptab::test {
namespace {

TEST(DependentLaunch, follows_the_setter_where_it_is_supported) {
  const bool before = dependent_launch_enabled();
  enable_dependent_launch(false);
  EXPECT_FALSE(dependent_launch_enabled());
  enable_dependent_launch(true);
  EXPECT_EQ(dependent_launch_enabled(), dependent_launch_supported());
  enable_dependent_launch(before);
}

/// Exits with 0 if launches overlap exactly when `expected` and supported.
[[noreturn]] void exit_after_reading(const char* value, bool expected) {
  setenv("DPTAB_DEPENDENT_LAUNCH", value, 1);  // NOLINT(concurrency-mt-unsafe)
  std::_Exit(dependent_launch_enabled() == (expected && dependent_launch_supported()) ? 0 : 1);
}

TEST(DependentLaunch, follows_the_environment_and_warns_of_other_values) {
  // The variable is read once, so each case needs a process that starts afresh.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_after_reading("0", false), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(exit_after_reading("off", true), testing::ExitedWithCode(0),
              "DPTAB_DEPENDENT_LAUNCH must be 0 or 1; ignoring 'off'");
}

}  // namespace
}  // namespace dptab::test
