#pragma once

#include <array>
#include <dptab/io/frame_writer.hpp>
#include <dptab/io/model.hpp>
#include <dptab/potential/potential.hpp>
#include <string>
#include <vector>

namespace dptab::cli {

/// How `eval`, `test` and `model-devi` read and evaluate models and frames.
struct ModelSettings {
  std::string space;  ///< one of `model_spaces()`
  /// Its `type_map` serves whichever of the model and the frames names no elements.
  io::ModelOptions reading;
  potential::Options options;
  std::optional<potential::Cell> cell;  ///< in place of the frames' own
  std::array<int, 3> copies{1, 1, 1};
  std::vector<double> fparam;  ///< or empty, for those of the frames
  std::vector<double> aparam;  ///< for every atom alike
  bool atom_virial = false;
};

struct EvalSettings : ModelSettings {
  std::string model;
  std::string frames;
  std::string output;  ///< or empty
  io::FrameFormat format = io::FrameFormat::by_suffix;
};

/// What `test` and `model-devi` share, as `dp test` and `dp model-devi` do.
struct DeepmdSettings : ModelSettings {
  std::string system = ".";
  std::string suffix;    ///< of a model that is named without one, or empty for any
  std::string log_path;  ///< or empty
  bool is_quiet = false;
  bool atomic = false;
};

struct TestSettings : DeepmdSettings {
  std::string model = "frozen_model";
  /// At most one of these three replaces `system`.
  std::string datafile, train_data, valid_data;
  std::size_t frames_per_system = 0;  ///< or 0 for all
  bool shuffle = false;
  std::optional<std::int64_t> seed;
  std::string detail_prefix;  ///< or empty
};

struct DeviationSettings : DeepmdSettings {
  std::vector<std::string> models{"graph.000", "graph.001", "graph.002", "graph.003"};
  std::string output = "model_devi.out";
  std::int32_t frequency = 1;
  bool real_error = false;
  std::optional<double> relative, relative_v;
};

}  // namespace dptab::cli
