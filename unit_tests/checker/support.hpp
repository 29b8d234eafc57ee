#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <dptab/checker/space.hpp>
#include <dptab/core/team.hpp>
#include <functional>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

namespace dptab::checker::test {

inline const std::vector<Options> every_order = {
    {Order::forward}, {Order::reverse}, {Order::random, 1}, {Order::random, 2}, {Order::random, 3}};

struct IsSet {
  KOKKOS_FUNCTION bool operator()(int word) const { return word != 0; }
};

/// The ranks from `first` to `last`.
inline std::vector<int> ranks(int first, int last) {
  std::vector<int> all(last - first + 1);
  std::iota(all.begin(), all.end(), first);
  return all;
}

inline std::optional<Finding> finding_of(const std::function<void()>& run) {
  try {
    run();
  } catch (const Finding& finding) {
    return finding;
  }
  return std::nullopt;
}

/// For a kernel that has to fail; if it does not, the test ends with an exception.
template <class Space, class Kernel>
Finding must_fail(const Space& space, const TeamGrid& grid, const Kernel& kernel) {
  return finding_of([&] { launch(space, "faulty", grid, kernel); }).value();
}

/// Expects the same verdict, `expected` or none, in every order at both wave widths.
inline void expect_verdict(std::optional<Fault> expected,
                           const std::function<void(const Options&, int wave_size)>& run) {
  for (const Options& options : every_order) {
    for (const int wave_size : {32, 64}) {
      const auto finding = finding_of([&] { run(options, wave_size); });
      EXPECT_EQ(finding ? std::optional(finding->fault()) : std::nullopt, expected)
          << (finding ? finding->what() : "no finding") << "\nwaves of " << wave_size << ", order "
          << static_cast<int>(options.order) << ", seed " << options.seed;
    }
  }
}

template <class Kernel>
void launch_with(const Options& options, int wave_size, const TeamGrid& grid,
                 const Kernel& kernel) {
  if (wave_size == 32) {
    launch(Space<32>(options), "kernel", grid, kernel);
  } else {
    launch(Space<64>(options), "kernel", grid, kernel);
  }
}

template <class Kernel>
void expect_verdict(std::optional<Fault> expected, const TeamGrid& grid, const Kernel& kernel) {
  expect_verdict(expected, [&](const Options& options, int wave_size) {
    launch_with(options, wave_size, grid, kernel);
  });
}

inline constexpr std::nullopt_t clean = std::nullopt;

}  // namespace dptab::checker::test
