#pragma once

// Options that several subcommands take. CLI11 is slow to compile, so the files of this folder are
// headers that only main.cpp includes.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <dptab/io/model.hpp>
#include <dptab/potential/potential.hpp>

#include "cli/runtime.hpp"
#include "util/text.hpp"

namespace dptab::cli {

/// The fastest space if `requested` is empty.
inline std::string choose_space(const std::string& requested,
                                const std::vector<std::string>& built) {
  if (requested.empty()) return built.front();
  if (std::find(built.begin(), built.end(), requested) != built.end()) return requested;
  throw Error("--space " + requested + " is not in this build, which has " + detail::joined(built) +
              "; build against a Kokkos with that back end");
}

inline void add_space_option(CLI::App& command, std::string& space) {
  command.add_option("--space", space, "Where to compute (default: the fastest built)")
      ->check(CLI::IsMember({"serial", "threads", "openmp", "cuda", "hip"}));
}

inline CLI::Option* add_head_option(CLI::App& command, std::string& head) {
  return command
      .add_option("--head,--model-branch", head, "Which model of a multi-task checkpoint")
      ->type_name("NAME");
}

/// The options that say how a model's file is read.
struct ReadingOptions {
  io::ModelOptions chosen;

  void add_to(CLI::App& command) {
    command
        .add_option("--type-map", chosen.type_map,
                    "The element of each type, for a model or frames that only number them")
        ->type_name("NAME");
    add_head_option(command, chosen.head);
  }

  io::ModelOptions options() const {
    io::ModelOptions result{{}, chosen.head};
    const std::string names = detail::joined(chosen.type_map, " ");
    for (const std::string_view name : detail::split(names, " ,")) {
      result.type_map.emplace_back(name);
    }
    if (result.type_map.empty() && !chosen.type_map.empty()) throw Error("--type-map needs names");
    return result;
  }
};

/// The options that choose a model's tables.
struct TableOptions {
  potential::Options chosen;
  std::string precision = "f64";

  void add_to(CLI::App& command) {
    command.add_option("--tolerance", chosen.tolerance,
                       "The error that tables may cause in a force, in eV/Å (default: 1e-6)");
    command
        .add_option("--precision", precision, "mixed has float tables and networks (default: f64)")
        ->check(CLI::IsMember({"f64", "double", "mixed"}));
  }

  potential::Options options() const {
    if (!std::isfinite(chosen.tolerance) || chosen.tolerance <= 0) {
      throw Error(detail::concat("--tolerance must be finite and above 0, got ", chosen.tolerance));
    }
    potential::Options result = chosen;
    result.precision = potential::precision_named(precision).value();
    if (result.exact && result.precision == potential::Precision::mixed) {
      throw Error("--exact is in f64 and cannot run with --precision mixed");
    }
    return result;
  }
};

}  // namespace dptab::cli
