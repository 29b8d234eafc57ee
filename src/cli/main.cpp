// Parses the command line. This is the only file that includes CLI11, and it includes no Kokkos.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <dptab/core/error.hpp>
#include <dptab/version.hpp>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/runtime.hpp"

namespace dptab::cli {
namespace {

constexpr const char* overview = R"(Examples:
  dptab run data/se_a.h5 -o results.h5   compute every case of a file
  dptab check data/se_a.h5               compare with the results stored in it
  dptab info                             show the back ends and the device
  dptab run --help                       show the options of a subcommand

Exit codes: 0 success; 1 check found a mismatch, a NaN or nothing to compare; 2 bad input.)";

constexpr const char* run_examples = R"(Examples:
  dptab run cases.h5 -o results.h5
  dptab run cases.h5 -o results.h5 --space cuda --precision f32
  dptab run cases.h5 -o expected.h5 --reference)";

constexpr const char* check_examples = R"(Examples:
  dptab check cases.h5
  dptab check cases.h5 --precision f32 --tolerance 1e-4)";

constexpr const char* info_examples = R"(Examples:
  dptab info
  dptab info cases.h5)";

/// The options of every subcommand that computes.
struct ComputeOptions {
  std::string space;
  std::string precision;
  bool reference = false;

  void add_to(CLI::App& command) {
    command.add_option("--space", space, "Where to compute (default: the fastest built)")
        ->check(CLI::IsMember({"serial", "threads", "openmp", "cuda", "hip"}));
    command.add_option("--precision", precision, "The arithmetic (default for descriptors: f64)")
        ->check(CLI::IsMember({"f64", "f32"}));
    command.add_flag("--reference", reference, "Use the plain serial loops instead of the kernels");
  }

  Settings settings() const {
    if (reference && !space.empty() && space != "serial") {
      throw Error("--reference is serial and cannot run with --space " + space);
    }
    const std::vector<std::string> built = built_spaces();
    Settings chosen{space.empty() ? built.front() : space, std::nullopt, reference};
    if (!precision.empty()) chosen.precision = precision == "f32" ? Precision::f32 : Precision::f64;
    if (!reference && std::find(built.begin(), built.end(), chosen.space) == built.end()) {
      std::string names;
      for (const std::string& name : built) names += (names.empty() ? "" : ", ") + name;
      throw Error("--space " + space + " is not in this build, which has " + names +
                  "; build against a Kokkos with that back end");
    }
    return chosen;
  }
};

ExitCode dispatch(int argc, char** argv) {
  CLI::App app("Tabulated Deep Potential kernels on Kokkos.", "dptab");
  app.set_version_flag("--version", std::string("dptab ") + version);
  app.require_subcommand(0, 1);
  app.footer(overview);
#if CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 206
  app.get_formatter()->enable_footer_formatting(false);
#endif

  std::string input;
  std::string output;
  double tolerance = 0;
  ComputeOptions compute;

  CLI::App& run = *app.add_subcommand("run", "Compute the cases of an HDF5 file");
  run.add_option("CASES", input, "The HDF5 file of cases")->required()->type_name("FILE");
  run.add_option("-o,--output", output, "The HDF5 file for the results")
      ->required()
      ->type_name("FILE");
  compute.add_to(run);
  run.footer(run_examples);

  CLI::App& check =
      *app.add_subcommand("check", "Compute them and compare with the stored results");
  check.add_option("CASES", input, "The HDF5 file of cases")->required()->type_name("FILE");
  compute.add_to(check);
  const CLI::Option& tolerance_option =
      *check.add_option("--tolerance", tolerance,
                        "The error allowed, over each array's largest magnitude\n(default: 1e-12, "
                        "or from 2e-5 with float32)");
  check.footer(check_examples);

  CLI::App& info = *app.add_subcommand("info", "Describe the back ends and device, or a file");
  const CLI::Option& info_file = *info.add_option("FILE", input, "An HDF5 file")->type_name("FILE");
  info.footer(info_examples);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return success;
  } catch (const CLI::ParseError& error) {
    throw Error(std::string(error.what()) + "; see dptab --help");
  }

  if (run.parsed()) {
    if (output.empty()) throw Error("--output needs a file name");
    return run_cases(input, output, compute.settings());
  }
  if (check.parsed()) {
    if (!std::isfinite(tolerance) || tolerance < 0) {
      throw Error(detail::concat("--tolerance must be finite and not negative, got ", tolerance));
    }
    return check_cases(input, tolerance_option.empty() ? std::nullopt : std::optional(tolerance),
                       compute.settings());
  }
  if (info.parsed()) return info_file.empty() ? describe_build() : describe_file(input);
  std::cerr << app.help();
  return bad_input;
}

}  // namespace
}  // namespace dptab::cli

int main(int argc, char** argv) {
  try {
    const int code = dptab::cli::dispatch(argc, argv);
    dptab::cli::stop_kokkos();
    if (!std::cout.flush()) throw dptab::Error("cannot write to standard output");
    return code;
  } catch (const std::exception& error) {
    std::cout.flush();
    dptab::cli::report_error(error.what());
    // After a damaged file or a full disk, HDF5's own clean-up at exit may print a dump or crash.
    std::_Exit(dptab::cli::bad_input);
  }
}
