// Parses the command line. This is the only source that compiles CLI11, and it includes no Kokkos.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <dptab/core/error.hpp>
#include <dptab/io/model.hpp>
#include <dptab/version.hpp>
#include <filesystem>
#include <iostream>
#include <set>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/exec.hpp"
#include "cli/options/deepmd.hpp"
#include "cli/options/eval.hpp"
#include "cli/options/tune.hpp"
#include "cli/runtime.hpp"

namespace dptab::cli {
namespace {

constexpr const char* overview = R"(Examples:
  dptab eval model.pb frames.xyz         energies and forces from a DeePMD-kit model
  dptab test -m model.pb -s data         errors against labels, as dp test gives them
  dptab model-devi -m 0.pb 1.pb -s data  how far models disagree on each frame
  dptab run data/se_a.h5 -o results.h5   compute every case of a file
  dptab check data/se_a.h5               compare with the results stored in it
  dptab tune                             find this GPU's fastest launch parameters
  dptab info                             show the back ends, the device and its rules
  dptab run --help                       show the options of a subcommand

Exit codes: 0 success; 1 a mismatch, a NaN or nothing to compare; 2 bad input, or too
little memory or disk; 3 the GPU or its driver failed.)";

constexpr const char* run_examples = R"(Examples:
  dptab run cases.h5 -o results.h5
  dptab run cases.h5 -o results.h5 --space cuda --precision f32
  dptab run cases.h5 -o expected.h5 --reference)";

constexpr const char* check_examples = R"(Examples:
  dptab check cases.h5
  dptab check cases.h5 --precision f32 --tolerance 1e-4)";

constexpr const char* info_examples = R"(Examples:
  dptab info
  dptab info model.dp
  dptab info model.dp --tolerance 1e-4 --precision mixed
  dptab info model.pth --types O H     the tables of a model of many elements
  dptab info cases.h5)";

constexpr const char* eval_examples = R"(Examples:
  dptab eval data/water_small.dp data/water.xyz -o results.xyz
  dptab eval model.pth validation_data/                RMSE against the labels
  dptab eval model.pth frames.xyz -o labelled --format deepmd/npy
  dptab eval model.pth plain.xyz --cell 12.4 12.4 12.4
  dptab eval model.pth frames.xyz -o results.h5 --exact
  dptab eval model.pth frames.xyz --replicate 8 8 4 --precision mixed
  dptab eval graph.pb frames.xyz --type-map O H        a model without element names)";

constexpr const char* test_examples = R"(Examples:
  dptab test -m model.pb -s validation_data -d details
  dptab test -m model.pth -s labelled.xyz -n 100 --shuffle-test -r 1
  dptab test -m model.pth --valid-data input.json)";

constexpr const char* deviation_examples = R"(Examples:
  dptab model-devi -m graph.00[0-3].pb -s systems -o model_devi.out
  dptab model-devi -m a.pth b.pth c.pth -s trajectory.xyz -f 100 --relative 1)";

constexpr const char* tune_examples = R"(Examples:
  dptab tune                           the common kernels and shapes
  dptab tune --full                    all of them
  dptab tune model.dp                  the evaluator and the kernels at this model's shapes
  dptab tune --operation rms_norm --scalar bf16 --width 7168 -o rules.json
  dptab tune --full --dry-run --csv times.csv

Later runs on this kind of GPU use the saved rules; dptab info shows which are in force.)";

/// The options of every subcommand that computes.
struct ComputeOptions {
  std::string space;
  std::string precision;
  bool reference = false;

  void add_to(CLI::App& command) {
    add_space_option(command, space);
    command.add_option("--precision", precision, "The arithmetic (default for descriptors: f64)")
        ->check(CLI::IsMember({"f64", "double", "f32"}));
    command.add_flag("--reference", reference, "Use the plain serial loops instead of the kernels");
  }

  Settings settings() const {
    if (reference && !space.empty() && space != "serial") {
      throw Error("--reference is serial and cannot run with --space " + space);
    }
    Settings chosen{reference ? "serial" : choose_space(space, built_spaces()), std::nullopt,
                    reference};
    if (!precision.empty()) chosen.precision = precision == "f32" ? Precision::f32 : Precision::f64;
    return chosen;
  }
};

/// The words in the reverse order that CLI11 takes. It would add the files that follow a list of
/// values to that list, so a "--" ends the list before the first.
std::vector<std::string> arguments_of(int argc, char** argv) {
  const std::set<std::string> lists{"--type-map",  "--types",  "--cell",
                                    "--replicate", "--fparam", "--aparam"};
  std::vector<std::string> words;
  bool in_list = false;
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i];
    const bool is_option =
        word.size() > 1 && word[0] == '-' && word.find_first_of("0123456789.") != 1;
    std::error_code ignored;
    if (is_option) {
      in_list = lists.count(word.substr(0, word.find('='))) > 0;
    } else if (in_list && word.find_first_of("./") != word.npos &&
               word.find_first_not_of("0123456789.") != word.npos &&
               std::filesystem::exists(word, ignored)) {
      words.emplace_back("--");
      in_list = false;
    }
    words.push_back(word);
  }
  std::reverse(words.begin(), words.end());
  return words;
}

ExitCode dispatch(int argc, char** argv) {
  CLI::App app("Deep Potential models and their kernels on Kokkos.", "dptab");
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

  CLI::App& eval = *app.add_subcommand("eval", "Compute energies, forces and virials with a model");
  EvalOptions evaluation;
  evaluation.add_to(eval);
  eval.footer(eval_examples);

  BackendOption backend;
  backend.add_to(app);
  CLI::App& test = *app.add_subcommand("test", "Compare a model with labelled frames, as dp test");
  TestOptions testing;
  testing.add_to(test);
  test.footer(test_examples);

  CLI::App& deviation =
      *app.add_subcommand("model-devi", "Compare models with each other, as dp model-devi");
  DeviationOptions comparing;
  comparing.add_to(deviation);
  deviation.footer(deviation_examples);

  app.add_subcommand("exec", "Run LAMMPS or another program with dptab in place of DeePMD-kit");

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

  CLI::App& tuning = *app.add_subcommand("tune", "Measure and save a GPU's best launch parameters");
  TuneOptions tune_options;
  tune_options.add_to(tuning);
  tuning.footer(tune_examples);

  CLI::App& info =
      *app.add_subcommand("info", "Describe the back ends and device, a model or a file");
  const CLI::Option& info_file =
      *info.add_option("FILE", input, "A model, or any HDF5 file")->type_name("FILE");
  ReadingOptions info_reading;
  info_reading.add_to(info);
  TableOptions info_tables;
  info_tables.add_to(info);
  std::vector<std::string> in_use;
  info.add_option("--types", in_use, "The elements to build tables for, if the model knows many")
      ->delimiter(',')
      ->type_name("NAME");
  info.footer(info_examples);

  try {
    app.parse(arguments_of(argc, argv));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return success;
  } catch (const CLI::ParseError& error) {
    throw Error(std::string(error.what()) + "; see dptab --help");
  }

  if (eval.parsed()) return evaluate_frames(evaluation.settings(eval));
  if (test.parsed()) return test_model(testing.settings(test, backend));
  if (deviation.parsed()) return compare_models(comparing.settings(deviation, backend));
  if (tuning.parsed()) return tune(tune_options.settings(tuning));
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
  if (info.parsed()) {
    if (io::looks_like_model(input)) {
      return describe_model(input, info_reading.options(), info_tables.options(), in_use);
    }
    for (const char* option : {"--type-map", "--head", "--tolerance", "--precision", "--types"}) {
      if (info.count(option) == 0) continue;
      throw Error(std::string(option) + " of info applies only to a model: dptab info MODEL " +
                  option + " ...");
    }
    return info_file.empty() ? describe_build() : describe_file(input);
  }
  std::cerr << app.help();
  return bad_input;
}

}  // namespace
}  // namespace dptab::cli

int main(int argc, char** argv) {
  try {
    if (argc > 1 && std::string(argv[1]) == "exec") return dptab::cli::exec_command(argv + 2);
    dptab::cli::occupy_closed_streams();
    const int code = dptab::cli::dispatch(argc, argv);
    dptab::runtime::stop();
    if (!std::cout.flush()) throw dptab::Error("cannot write to standard output");
    return code;
  } catch (const std::exception& error) {
    std::cout.flush();
    const bool no_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
    dptab::cli::report_error(no_memory ? "out of memory" : error.what());
    const bool device = dynamic_cast<const dptab::DeviceError*>(&error) != nullptr;
    // After a damaged file or a full disk, HDF5's own clean-up at exit may print a dump or crash.
    std::_Exit(device ? dptab::cli::device_failure : dptab::cli::bad_input);
  }
}
