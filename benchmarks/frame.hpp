#pragma once

// What all benchmarks share: choosing rows, timing, the memory floor and the CSV.

#include <dptab/core/launch_params.hpp>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace dptab::benchmark {

struct Settings {
  bool on_gpu = false;
  std::string cases;        ///< the path of water_kernel_input.h5, or empty
  std::string peer;         ///< the path of DeePMD-kit's libdeepmd.so, or empty
  std::string model;        ///< the path of a .dp file, or empty
  std::string frames;       ///< the path of a file with the system to repeat
  std::string frame;        ///< its name there; empty for the first
  std::string model_peer;   ///< the command that runs deepmd_model.py, or empty
  std::string models;       ///< the folder with the models of the named rows, or empty
  std::string lammps_peer;  ///< the command that runs deepmd_lammps.py, or empty
  std::vector<int> copies;  ///< along each axis, in place of the usual sizes
  long chunk_atoms = 0;
  bool plain_launches = false;
  bool no_dependent_launch = false;
  std::string filter;  ///< a regular expression for the rows' names
  bool small = false;  ///< small and odd shapes in place of the large ones
  int repeats = 21;
  int calls = 1;                       ///< in a row, before each fence
  std::vector<LaunchParams> launches;  ///< to time as well as the default
};

/// Times in milliseconds; a missing one leaves its column empty.
struct Row {
  std::string name;
  double ours;
  std::optional<double> peer;
  std::optional<double> floor;
};

class Frame {
 public:
  /// Prints the CSV's header.
  explicit Frame(Settings settings);

  const Settings& settings() const { return settings_; }
  bool wants(const std::string& name) const;

  /// The median wall time of `work` and the fence after it, following a warm-up.
  double time_ms(const std::function<void()>& work) const;

  /// The time that `bytes` of traffic take at the bandwidth of a large copy in this run.
  double floor_ms(double bytes);

  /// Runs `work`, has `check` judge its result, then times it and prints a row: once with the
  /// default launch and once with each that the user asked for. `check` throws on a mismatch.
  void measure(const std::string& name, const std::function<void(const LaunchParams&)>& work,
               const std::function<void()>& check, std::optional<double> peer_ms,
               std::optional<double> bytes);

  void print(const Row& row) const;

 private:
  void fence() const;

  Settings settings_;
  std::string device_;
  std::optional<double> bytes_per_ms_;
};

/// The path of `file` in or below `Settings::models`, or nothing.
std::string find_in_models(const Settings& settings, const std::string& file);

void run_descriptors(Frame& frame);
void run_blocks(Frame& frame);
void run_chains(Frame& frame);
void run_model(Frame& frame);
void run_named_models(Frame& frame);
void run_batches(Frame& frame);

}  // namespace dptab::benchmark
