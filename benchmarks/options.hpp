#pragma once

#include "frame.hpp"

namespace dptab::benchmark {

/// Fills in `settings` from the command line, or returns the code to exit with.
std::optional<int> parse_options(int argc, char** argv, bool has_gpu, Settings& settings);

}  // namespace dptab::benchmark
