// Whole steps of a model: energy, forces and virial from a list with a skin, on a repeated system.

#include <cmath>
#include <cstdio>
#include <dptab/io/frames.hpp>
#include <dptab/io/model.hpp>
#include <dptab/potential/calculator.hpp>
#include <dptab/potential/evaluator.hpp>
#include <iostream>
#include <map>

#include "spaces.hpp"

namespace dptab::benchmark {
namespace {

using potential::Precision;

constexpr double skin = 2;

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

io::Frame read_system(const Settings& settings, const potential::Model& model) {
  io::FrameReader reader(settings.frames, model.type_map);
  while (const auto frame = reader.next()) {
    if (settings.frame.empty() || frame->name == settings.frame ||
        frame->name == "/" + settings.frame)
      return *frame;
  }
  detail::fail(settings.frames.c_str(), "there is no frame ", settings.frame);
}

std::string for_shell(const std::string& word) {
  std::string quoted = " '";
  for (const char letter : word)
    quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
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

  const std::unique_ptr<FILE, int (*)(FILE*)> output(popen(command.c_str(), "r"), pclose);
  std::map<Index, double> times;
  for (std::array<char, 256> line{};
       output && std::fgets(line.data(), line.size(), output.get()) != nullptr;) {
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

template <class Space>
double time_steps(const Space& space, const Frame& frame, const potential::Potential& potential,
                  const io::Frame& cell, const Size& size, const potential::Results& exact) {
  using Memory = typename Space::memory_space;
  using Rows = Kokkos::View<double**, Kokkos::LayoutRight, Memory>;
  const io::Frame system = io::replicate(cell, {size.copies, size.copies, size.copies});
  const Kokkos::View<std::int32_t*, Memory> types("types", size.atoms);
  const Rows positions("positions", size.atoms, 3);
  const Rows forces("forces", size.atoms, 3);
  const Rows virial("virial", 3, 3);
  const Kokkos::View<double, Memory> energy("energy");
  using HostRows = Kokkos::View<const double**, Kokkos::LayoutRight, Kokkos::HostSpace>;
  Kokkos::deep_copy(
      types, Kokkos::View<const std::int32_t*, Kokkos::HostSpace>(system.types.data(), size.atoms));
  Kokkos::deep_copy(positions, HostRows(system.positions.data(), size.atoms, 3));

  potential::Evaluator<Space> evaluator(space, potential);
  evaluator.prepare(space, types, positions, system.cell, skin);
  const Kokkos::Timer timer;
  evaluator.prepare(space, types, positions, system.cell, skin);
  const double prepare_ms = 1e3 * timer.seconds();
  const potential::Inputs<Memory> inputs{positions};
  const potential::Outputs<Memory> outputs{energy, forces, virial};
  const double ms = frame.time_ms([&] { evaluator.compute(space, inputs, outputs); });
  evaluator.check(space);

  const double tolerance = size.precision == Precision::f64 ? 1e-6 : 1e-4;
  const auto expect = [&](const char* what, double found, double expected) {
    if (std::abs(found - expected) <= tolerance * std::max(1.0, std::abs(expected))) return;
    detail::fail(size.name.c_str(), what, " is ", found, ", expected ", expected);
  };
  const auto on_host = [](const auto& view) {
    return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  };
  const double cells = std::pow(size.copies, 3);
  expect("the energy of a cell", on_host(energy)() / cells, exact.energy);
  expect("the virial of a cell", on_host(virial)(0, 0) / cells, exact.virial[0]);
  const auto found = on_host(forces);
  for (std::size_t i = 0; i < found.size(); ++i)
    expect("a force", found.data()[i], exact.forces[i % exact.forces.size()]);

  const auto bytes = evaluator.footprint();
  std::cerr << size.name << ": prepare " << prepare_ms << " ms; " << bytes.atoms / size.atoms
            << " bytes an atom, " << bytes.list / size.atoms << " for the list, and "
            << (bytes.chunk + bytes.model) / 1000000 << " MB\n";
  return ms;
}

}  // namespace

void run_model(Frame& frame) {
  const Settings& settings = frame.settings();
  if (settings.model.empty()) return;
  const potential::Model model = io::read_model(settings.model);
  const io::Frame cell = read_system(settings, model);
  const std::vector<Size> sizes = sizes_for(frame, static_cast<Index>(cell.atoms()));
  if (sizes.empty()) return;
  potential::Options options;
  options.exact = true;
  const potential::Results exact = potential::Calculator(potential::Potential(model, options),
                                                         potential::Calculator::spaces().back())
                                       .evaluate(cell.types, cell.cell, {cell.positions});
  const std::map<Index, double> peer = time_peer(settings, cell, sizes, exact.energy);

  options.exact = false;
  options.chunk_atoms = settings.chunk_atoms;
  options.replay = !settings.plain_launches;
  std::map<Precision, potential::Potential> potentials;
  for (const Size& size : sizes) {
    options.precision = size.precision;
    const Kokkos::Timer timer;
    const auto [entry, built] = potentials.try_emplace(size.precision, model, options);
    if (built) std::cerr << size.name << ": tables built in " << timer.seconds() << " s\n";
    const potential::Potential& potential = entry->second;
    on_space(settings, [&](const auto& space) {
      frame.print({size.name,
                   time_steps(space, frame, potential, cell, size, exact),
                   peer_time(peer, size),
                   {}});
    });
  }
}

}  // namespace dptab::benchmark
