#pragma once

// The one place that decides launch parameters; docs/tuning.md gives the order.

#include <dptab/core/error.hpp>
#include <dptab/core/launch_params.hpp>
#include <dptab/tuning/detail/problem.hpp>

namespace dptab::detail {

/// The rules in force for one device.
class Tuning;

/// Reads the rules at the first call for `device`, and keeps them until the program ends.
const Tuning& tuning_for(const Device& device);

/// On rows, `lanes_per_item` is 0 where the whole team shares one. No other field is left open.
struct Choice {
  LaunchParams params;
  bool from_rule = false;
};

/// Throws if `wanted` holds a value that the operation does not offer.
Choice choose_launch(const Tuning& tuning, const char* label, const Problem& problem,
                     const LaunchParams& wanted);

/// The default, after the launch of a rule's choice has thrown `refusal`.
LaunchParams abandon_rule(const Tuning& tuning, const Problem& problem, const Error& refusal);

/// For the sums over rows in a normalization's backward pass, which take no rules.
int column_team_size(Index rows, int wave_size);

}  // namespace dptab::detail
