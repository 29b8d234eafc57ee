#pragma once

#include <cstdint>

namespace dptab::checker {

/// The order in which teams start, and in which waves and lanes take turns.
enum class Order { forward, reverse, random };

/// The device that a `Space` imitates.
struct Options {
  Order order = Order::forward;
  std::uint64_t seed = 1;  ///< of the random order; one seed gives one schedule
  int resident_teams = 2;  ///< teams that run interleaved; the others start as these end
  int compute_units = 2;   ///< what `SpaceTraits::compute_units` reports
};

}  // namespace dptab::checker
