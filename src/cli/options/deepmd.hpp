#pragma once

// The options of `test` and `model-devi`, which are those of DeePMD-kit's commands and ours.

#include "cli/console.hpp"
#include "cli/options/eval.hpp"

namespace dptab::cli {

/// `dp` takes its back end before the subcommand. For us it only completes a model's name.
struct BackendOption {
  std::string name;

  void add_to(CLI::App& app) {
    app.add_option("-b,--backend", name)->group("");
    app.add_flag(
           "--tf{tf},--tensorflow{tf},--pt{pt},--pytorch{pt},--pt-expt{pt-expt},"
           "--pytorch-exportable{pt-expt},--dp{dp},--dpmodel{dp}",
           flag_)
        ->group("");
  }

  std::string suffix() const {
    const std::string chosen = flag_.empty() ? name : flag_;
    if (chosen.empty()) return "";
    if (chosen == "tf" || chosen == "tensorflow") return ".pb";
    if (chosen == "pt" || chosen == "pytorch") return ".pth";
    if (chosen == "pt-expt" || chosen == "pytorch-exportable") return ".pte";
    if (chosen == "dp" || chosen == "dpmodel") return ".dp";
    throw Error("--backend " + chosen + " is not supported; name the model with its suffix");
  }

 private:
  std::string flag_;
};

struct DeepmdOptions {
  ModelOptions model;
  std::string log_level = "INFO";
  std::string set_prefix;

  void add_to(CLI::App& command, DeepmdSettings& chosen) {
    command.add_option("-l,--log-path", chosen.log_path, "A file that gets the report too")
        ->type_name("FILE");
    command.add_option("-v,--log-level", log_level, "WARNING and ERROR leave the report out")
        ->check(CLI::IsMember({"DEBUG", "3", "INFO", "2", "WARNING", "1", "ERROR", "0"}));
    command.add_option("-S,--set-prefix", set_prefix)->group("");
    model.add_to(command);
  }

  static CLI::Option* add_system(CLI::App& command, DeepmdSettings& chosen) {
    return command
        .add_option("-s,--system", chosen.system,
                    "A folder of systems, or a file of frames (default: .)")
        ->type_name("PATH");
  }

  void complete(const CLI::App& command, const BackendOption& backend,
                DeepmdSettings& result) const {
    for (const CLI::Option* option : command.get_options()) {
      const std::vector<std::string>& words = option->results();
      if (std::count(words.begin(), words.end(), "") > 0) {
        throw Error(option->get_name() + " needs a value");
      }
    }
    if (!set_prefix.empty())
      warn("--set-prefix is ignored, as in DeePMD-kit; sets are named set.*");
    static_cast<ModelSettings&>(result) = model.settings(command);
    result.suffix = backend.suffix();
    result.is_quiet = log_level.find_first_of("W1E0") == 0;
  }
};

struct TestOptions {
  TestSettings chosen;
  DeepmdOptions shared;
  std::int64_t count = 0;
  std::int64_t seed = 0;

  void add_to(CLI::App& command) {
    const auto add_file = [&](const char* names, std::string& path, const char* help) {
      return command.add_option(names, path, help)->type_name("FILE");
    };
    add_file("-m,--model", chosen.model, "The DeePMD-kit model (default: frozen_model)");
    const std::array sources{
        DeepmdOptions::add_system(command, chosen),
        add_file("-f,--datafile", chosen.datafile, "A list of systems, one on each line"),
        add_file("--train-data", chosen.train_data, "An input.json, for its training systems"),
        add_file("--valid-data", chosen.valid_data, "An input.json, for its validation systems")};
    for (std::size_t i = 0; i < sources.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) sources[i]->excludes(sources[j]);
    }
    command.add_option("-n,--numb-test", count,
                       "The frames to take from each system (default: 0, all)");
    command.add_flag("--shuffle-test", chosen.shuffle, "Take them in a random order");
    command.add_option("-r,--rand-seed", seed, "The seed of that order");
    command
        .add_option("-d,--detail-file", chosen.detail_prefix,
                    "Write labels beside results to PREFIX.e.out and so on")
        ->type_name("PREFIX");
    command.add_flag("-a,--atomic", chosen.atomic, "Test the atoms' energies or tensors");
    shared.add_to(command, chosen);
  }

  TestSettings settings(const CLI::App& command, const BackendOption& backend) const {
    if (count < 0) throw Error("--numb-test must not be negative; 0 takes all frames");
    TestSettings result = chosen;
    shared.complete(command, backend, result);
    result.frames_per_system = count;
    if (command.count("--rand-seed") > 0) result.seed = seed;
    return result;
  }
};

struct DeviationOptions {
  DeviationSettings chosen;
  DeepmdOptions shared;
  double relative = 0;
  double relative_v = 0;

  void add_to(CLI::App& command) {
    command
        .add_option("-m,--models,--model", chosen.models,
                    "The models (default: graph.000 to graph.003)")
        ->type_name("FILE");
    DeepmdOptions::add_system(command, chosen);
    command
        .add_option("-o,--output", chosen.output, "The table to add to (default: model_devi.out)")
        ->type_name("FILE");
    command.add_option("-f,--frequency", chosen.frequency, "The steps between frames (default: 1)");
    command.add_flag("--real_error", chosen.real_error, "Measure from the labels, not the mean");
    command.add_flag("--atomic", chosen.atomic, "Add a column for each atom's force");
    command.add_option("--relative", relative, "Divide by the force's magnitude plus this level");
    command.add_option("--relative_v", relative_v, "The same for the virial");
    shared.add_to(command, chosen);
  }

  DeviationSettings settings(const CLI::App& command, const BackendOption& backend) const {
    const auto level = [&](const char* name, double value) {
      if (!std::isfinite(value) || value < 0) {
        throw Error(detail::concat(name, " must be finite and not negative, got ", value));
      }
      return command.count(name) > 0 ? std::optional(value) : std::nullopt;
    };
    DeviationSettings result = chosen;
    shared.complete(command, backend, result);
    result.relative = level("--relative", relative);
    result.relative_v = level("--relative_v", relative_v);
    return result;
  }
};

}  // namespace dptab::cli
