// The model that the user names, at several sizes.

#include <cmath>
#include <cstdio>
#include <dptab/io/model.hpp>
#include <iostream>
#include <map>

#include "steps.hpp"

namespace dptab::benchmark {
namespace {

using Index = std::int64_t;
using potential::Precision;

struct Size {
  int copies;
  Precision precision;
  Index atoms;
  std::string name;
};

std::vector<Size> sizes_for(const Frame& frame, Index cell_atoms) {
  const Settings& settings = frame.settings();
  std::vector<int> all = settings.copies;
  if (all.empty()) all = settings.on_gpu ? std::vector{1, 4, 8} : std::vector{1, 4};
  std::vector<Size> sizes;
  for (const int copies : all) {
    const Index atoms = cell_atoms * copies * copies * copies;
    const std::string count =
        atoms < 10000 ? std::to_string(atoms) : std::to_string(atoms / 1000) + "k";
    for (const Precision precision : {Precision::f64, Precision::mixed}) {
      const std::string name = "water_" + count + (precision == Precision::f64 ? "_f64" : "_mixed");
      if (frame.wants(name)) sizes.push_back({copies, precision, atoms, name});
    }
  }
  return sizes;
}

/// The peer's times by number of atoms, for the sizes that it can run.
std::map<Index, double> time_peer(const Settings& settings, const io::Frame& cell,
                                  const std::vector<Size>& sizes, double cell_energy) {
  if (settings.model_peer.empty()) return {};
  std::string command = settings.model_peer + for_shell(settings.model) +
                        for_shell(settings.frames) + for_shell(cell.name) +
                        (settings.on_gpu ? " --where gpu" : " --where cpu");
  // It needs 180 kB for each atom, so larger sizes would only spend time on failing.
  constexpr Index most_atoms = 400000;
  int last = 0;
  for (const Size& size : sizes) {
    if (size.copies == last || size.atoms > most_atoms) continue;
    last = size.copies;
    command += detail::concat(" --copies ", last, ' ', last, ' ', last);
    // Where it fails at this size, half of it gives it a better time per atom than the one before.
    if (last % 8 == 0) command += detail::concat(" --copies ", last, ' ', last, ' ', last / 2);
  }
  if (last == 0) command += " --copies 6 6 6";

  std::map<Index, double> times;
  for (const std::string& line : lines_from(command)) {
    long atoms = 0;
    double ms = 0;
    double energy = 0;
    if (std::sscanf(line.data(), "%ld,%lf,%lf", &atoms, &ms, &energy) != 3) continue;
    const double expected =
        cell_energy * static_cast<double>(atoms) / static_cast<double>(cell.atoms());
    if (!(std::abs(energy - expected) <= 1e-7 * static_cast<double>(atoms))) {
      detail::fail("the peer", "its energy of ", atoms, " atoms is ", energy, ", expected ",
                   expected);
    }
    times[atoms] = ms;
  }
  if (times.empty()) detail::fail("the peer", "no time came from: ", command);
  return times;
}

std::optional<double> peer_time(const std::map<Index, double>& times, const Size& size) {
  if (times.empty()) return std::nullopt;
  if (times.count(size.atoms) > 0) return times.at(size.atoms);
  double best = INFINITY;
  for (const auto& [atoms, ms] : times) best = std::min(best, ms / static_cast<double>(atoms));
  std::cerr << size.name << ": the peer cannot run this size; its best time per atom stands in\n";
  return best * static_cast<double>(size.atoms);
}

}  // namespace

void run_model(Frame& frame) {
  const Settings& settings = frame.settings();
  if (settings.model.empty()) return;
  const potential::Model model = io::read_model(settings.model);
  const io::Frame cell = read_system(settings.frames, settings.frame, model);
  const std::vector<Size> sizes = sizes_for(frame, static_cast<Index>(cell.atoms()));
  if (sizes.empty()) return;
  Steps steps(frame, model, cell);
  const std::map<Index, double> peer = time_peer(settings, cell, sizes, steps.cell_energy());
  for (const Size& size : sizes) {
    const double ms =
        steps.time_ms(size.name, {size.copies, size.copies, size.copies}, size.precision);
    frame.print({size.name, ms, peer_time(peer, size), {}});
  }
}

}  // namespace dptab::benchmark
