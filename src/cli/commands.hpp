#pragma once

// The subcommands. Each throws `Error` for bad input.

#include "cli/settings.hpp"

namespace dptab::cli {

ExitCode run_cases(const std::string& input, const std::string& output, const Settings& settings);
ExitCode check_cases(const std::string& input, std::optional<double> tolerance,
                     const Settings& settings);
ExitCode describe_build();
ExitCode describe_file(const std::string& path);

}  // namespace dptab::cli
