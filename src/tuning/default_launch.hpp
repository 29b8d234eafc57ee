#pragma once

#include <dptab/tuning/detail/choice.hpp>

namespace dptab::detail {

/// `given`, to which `objection_to` has none, with its open fields chosen from the device's wave
/// width and compute units.
LaunchParams completed(const LaunchParams& given, const Problem& problem, const Device& device);

}  // namespace dptab::detail
