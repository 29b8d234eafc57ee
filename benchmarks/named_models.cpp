// The rows of docs/performance.md: each kind of model beside DeePMD-kit's fastest path for it.

#include <cmath>
#include <cstdio>
#include <dptab/io/model.hpp>
#include <filesystem>
#include <iostream>
#include <random>

#include "steps.hpp"

namespace dptab::benchmark {
namespace {

using potential::Precision;

enum class Matter { water, copper, copper_cube };

struct NamedModel {
  const char* name;  ///< of its rows, before the precision
  const char* file;
  Matter matter;
  std::array<int, 3> copies;
  bool on_gpu;
  /// DeePMD-kit 3.2.0's times on an H100 80 GB in ms, or 0: in float64, and in float32.
  std::array<double, 2> recorded{};
};

constexpr std::array<NamedModel, 11> named_models{{
    {"water_192", "water_se_e2_a.dp", Matter::water, {1, 1, 1}, true},
    {"water_98k", "water_se_e2_a.dp", Matter::water, {8, 8, 8}, true},
    {"water_e3_98k", "water_se_e3.dp", Matter::water, {8, 8, 8}, true},
    {"copper_98k", "copper.pb", Matter::copper, {8, 8, 8}, true},
    {"copper_hybrid_98k", "copper_hybrid.pb", Matter::copper, {8, 8, 8}, true},
    {"dpa1_64_98k", "dpa1_64.dp", Matter::water, {8, 8, 8}, true, {0, 6.87}},
    {"dpa1_128_98k", "dpa1_128.dp", Matter::water, {8, 8, 8}, true, {0, 14.55}},
    {"attention_6k", "attention.dp", Matter::water, {4, 4, 2}, true, {120.2, 79.7}},
    {"copper_864", "copper.pb", Matter::copper_cube, {1, 1, 1}, false},
    {"copper_hybrid_864", "copper_hybrid.pb", Matter::copper_cube, {1, 1, 1}, false},
    {"water_hybrid_768", "water_hybrid_f32.pb", Matter::water, {2, 2, 1}, false},
}};

/// Rattled cubes of fcc copper.
io::Frame copper(const std::array<int, 3>& cubes) {
  constexpr double half = 3.615 / 2;
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp)
  std::uniform_real_distribution<double> rattle(-0.1, 0.1);
  io::Frame frame;
  frame.cell.periodic = {true, true, true};
  for (std::size_t axis = 0; axis < 3; ++axis)
    frame.cell.vectors[4 * axis] = 2 * half * cubes[axis];
  for (int point = 0; point < 8 * cubes[0] * cubes[1] * cubes[2]; ++point) {
    const std::array<int, 3> at{point % (2 * cubes[0]), point / (2 * cubes[0]) % (2 * cubes[1]),
                                point / (4 * cubes[0] * cubes[1])};
    if ((at[0] + at[1] + at[2]) % 2 == 1) continue;
    frame.types.push_back(0);
    for (const int steps : at) frame.positions.push_back(steps * half + rattle(random));
  }
  return frame;
}

/// The frames of the recorded figures if the folder has them, and otherwise ones that are alike.
io::Frame cell_of(const Settings& settings, Matter matter, const potential::Model& model) {
  if (matter == Matter::copper_cube) return copper({6, 6, 6});
  if (matter == Matter::copper) {
    const std::string path = find_in_models(settings, "copper_frame.h5");
    return path.empty() ? copper({4, 4, 3}) : read_system(path, "", model);
  }
  const std::string path = find_in_models(settings, "water_se_e2_a.h5");
  return path.empty() ? read_system(DPTAB_WATER_BOX, "", model)
                      : read_system(path, "water_0", model);
}

/// The time of a step of deepmd_lammps.py, whose energy must be ours.
double time_in_lammps(const Settings& settings, const std::string& model, const io::Frame& system,
                      double energy) {
  std::string command = settings.lammps_peer + for_shell(model) + " <<END\n";
  for (const double value : system.cell.vectors) command += detail::concat(value, ' ');
  for (std::size_t i = 0; i < system.types.size(); ++i) {
    command += detail::concat('\n', system.types[i], ' ', system.positions[3 * i], ' ',
                              system.positions[3 * i + 1], ' ', system.positions[3 * i + 2]);
  }
  for (const std::string& line : lines_from(command + "\nEND")) {
    double ms = 0;
    double found = 0;
    if (std::sscanf(line.c_str(), "%lf,%lf", &ms, &found) != 2) continue;
    if (!(std::abs(found - energy) <= 1e-5 * static_cast<double>(system.atoms())))
      detail::fail("the peer", "its energy with ", model, " is ", found, ", expected ", energy);
    return ms;
  }
  detail::fail("the peer", "no time came from ", settings.lammps_peer, " for ", model);
}

void run_rows(Frame& frame, const NamedModel& named) {
  const Settings& settings = frame.settings();
  const std::array<std::string, 2> names{std::string(named.name) + "_f64",
                                         std::string(named.name) + "_mixed"};
  if (!frame.wants(names[0]) && !frame.wants(names[1])) return;
  const std::string path = find_in_models(settings, named.file);
  if (path.empty()) {
    std::cerr << named.name << ": " << settings.models << " has no " << named.file << '\n';
    return;
  }
  const potential::Model model = io::read_model(path);
  const io::Frame cell = cell_of(settings, named.matter, model);
  Steps steps(frame, model, cell);
  std::optional<double> measured;
  if (!named.on_gpu && !settings.lammps_peer.empty()) {
    const int cells = named.copies[0] * named.copies[1] * named.copies[2];
    measured = time_in_lammps(settings, path, io::replicate(cell, named.copies),
                              cells * steps.cell_energy());
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!frame.wants(names[i])) continue;
    std::optional<double> peer = measured;
    if (named.recorded[i] > 0) {
      peer = named.recorded[i];
      std::cerr << names[i] << ": the peer's time was recorded on an H100 80 GB, not in this run\n";
    }
    const Precision precision = i == 0 ? Precision::f64 : Precision::mixed;
    frame.print({names[i], steps.time_ms(names[i], named.copies, precision), peer, {}});
  }
}

}  // namespace

std::string find_in_models(const Settings& settings, const std::string& file) {
  if (settings.models.empty()) return {};
  using std::filesystem::directory_options;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(
           settings.models, directory_options::follow_directory_symlink)) {
    if (entry.path().filename() == file) return entry.path();
  }
  return {};
}

void run_named_models(Frame& frame) {
  if (frame.settings().models.empty()) return;
  for (const NamedModel& named : named_models) {
    if (named.on_gpu == frame.settings().on_gpu) run_rows(frame, named);
  }
}

}  // namespace dptab::benchmark
