#pragma once

#include <dptab/core/launch_params.hpp>
#include <dptab/tuning/detail/problem.hpp>
#include <vector>

namespace dptab::sweep {

/// The launch parameters worth timing, each as a rule would hold it. A kernel may still refuse one
/// for its size or scratch.
std::vector<LaunchParams> candidates(const detail::Problem& problem, const detail::Device& device);

}  // namespace dptab::sweep
