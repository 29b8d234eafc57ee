#pragma once

// The subcommands. Each throws `Error` for bad input.

#include "cli/eval_settings.hpp"
#include "cli/settings.hpp"
#include "cli/tune_settings.hpp"

namespace dptab::cli {

ExitCode run_cases(const std::string& input, const std::string& output, const Settings& settings);
ExitCode check_cases(const std::string& input, std::optional<double> tolerance,
                     const Settings& settings);
ExitCode evaluate_frames(const EvalSettings& settings);
ExitCode test_model(const TestSettings& settings);
ExitCode compare_models(const DeviationSettings& settings);
ExitCode tune(const TuneSettings& settings);
ExitCode describe_model(const std::string& path, const io::ModelOptions& reading,
                        const potential::Options& options, const std::vector<std::string>& in_use);
ExitCode describe_build();
ExitCode describe_file(const std::string& path);

}  // namespace dptab::cli
