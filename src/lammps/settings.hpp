#pragma once

// The arguments of `pair_style dptab`.

#include <dptab/potential/potential.hpp>
#include <optional>
#include <string>
#include <vector>

namespace dptab::lammps {

/// Where the values of fparam or aparam come from.
struct ParameterSource {
  enum class Kind { none, constant, compute, fix };
  Kind kind = Kind::none;
  std::string keyword;
  std::vector<double> values;
  std::string id;
  int index = 0;  ///< in the vector of a fix, from 1; 0 takes its scalar
};

struct DeviationSettings {
  int every = 100;
  std::string path = "model_devi.out";
  bool atomic = false;
  std::optional<double> force_level;  ///< makes the deviation relative
  std::optional<double> virial_level;
};

struct Settings {
  std::vector<std::string> models;
  potential::Options options;
  DeviationSettings deviation;
  ParameterSource fparam;
  ParameterSource aparam;
};

/// Throws `Error` naming the first word that is wrong.
Settings parse_settings(const std::vector<std::string>& words);

}  // namespace dptab::lammps
