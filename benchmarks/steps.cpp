#include "steps.hpp"

#include <cmath>
#include <cstdio>
#include <dptab/potential/evaluator.hpp>
#include <iostream>

#include "spaces.hpp"

namespace dptab::benchmark {
namespace {

using potential::Precision;

constexpr double skin = 2;

template <class Space>
double time_steps(const Space& space, const Frame& frame, const potential::Potential& potential,
                  const std::string& name, const io::Frame& cell, const std::array<int, 3>& copies,
                  const potential::Results& exact) {
  using Memory = typename Space::memory_space;
  using Rows = Kokkos::View<double**, Kokkos::LayoutRight, Memory>;
  const io::Frame system = io::replicate(cell, copies);
  const auto atoms = static_cast<Index>(system.atoms());
  const Kokkos::View<std::int32_t*, Memory> types("types", atoms);
  const Rows positions("positions", atoms, 3);
  const Rows forces("forces", atoms, 3);
  const Rows virial("virial", 3, 3);
  const Kokkos::View<double, Memory> energy("energy");
  using HostRows = Kokkos::View<const double**, Kokkos::LayoutRight, Kokkos::HostSpace>;
  Kokkos::deep_copy(
      types, Kokkos::View<const std::int32_t*, Kokkos::HostSpace>(system.types.data(), atoms));
  Kokkos::deep_copy(positions, HostRows(system.positions.data(), atoms, 3));

  potential::Evaluator<Space> evaluator(space, potential);
  evaluator.prepare(space, types, positions, system.cell, skin);
  const Kokkos::Timer timer;
  evaluator.prepare(space, types, positions, system.cell, skin);
  const double prepare_ms = 1e3 * timer.seconds();
  const potential::Inputs<Memory> inputs{positions};
  const potential::Outputs<Memory> outputs{energy, forces, virial};
  const double ms = frame.time_ms([&] { evaluator.compute(space, inputs, outputs); });
  evaluator.check(space);

  const double tolerance = potential.options().precision == Precision::f64 ? 1e-6 : 1e-4;
  const auto expect = [&](const char* what, double found, double expected) {
    if (std::abs(found - expected) <= tolerance * std::max(1.0, std::abs(expected))) return;
    detail::fail(name.c_str(), what, " is ", found, ", expected ", expected);
  };
  const auto on_host = [](const auto& view) {
    return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  };
  const double cells = copies[0] * copies[1] * copies[2];
  expect("the energy of a cell", on_host(energy)() / cells, exact.energy);
  expect("the virial of a cell", on_host(virial)(0, 0) / cells, exact.virial[0]);
  const auto found = on_host(forces);
  for (std::size_t i = 0; i < found.size(); ++i)
    expect("a force", found.data()[i], exact.forces[i % exact.forces.size()]);

  const auto bytes = evaluator.footprint();
  std::cerr << name << ": prepare " << prepare_ms << " ms; " << bytes.atoms / atoms
            << " bytes an atom, " << bytes.list / atoms << " for the list, and "
            << (bytes.chunk + bytes.model) / 1000000 << " MB\n";
  return ms;
}

}  // namespace

io::Frame read_system(const std::string& path, const std::string& name,
                      const potential::Model& model) {
  io::FrameReader reader(path, model.type_map);
  while (const auto frame = reader.next()) {
    if (name.empty() || frame->name == name || frame->name == "/" + name) return *frame;
  }
  detail::fail(path.c_str(), "there is no frame ", name);
}

std::string for_shell(const std::string& word) {
  std::string quoted = " '";
  for (const char letter : word)
    quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

std::vector<std::string> lines_from(const std::string& command) {
  const std::unique_ptr<FILE, int (*)(FILE*)> output(popen(command.c_str(), "r"), pclose);
  std::vector<std::string> lines;
  for (std::array<char, 256> line{};
       output && std::fgets(line.data(), line.size(), output.get()) != nullptr;) {
    lines.emplace_back(line.data());
  }
  return lines;
}

Steps::Steps(const Frame& frame, potential::Model model, io::Frame cell)
    : frame_(frame), model_(std::move(model)), cell_(std::move(cell)) {
  potential::Options options;
  options.exact = true;
  exact_ = potential::Calculator(potential::Potential(model_, options),
                                 potential::Calculator::spaces().back())
               .evaluate(cell_.types, cell_.cell, {cell_.positions});
}

double Steps::time_ms(const std::string& name, const std::array<int, 3>& copies,
                      Precision precision) {
  const Settings& settings = frame_.settings();
  potential::Options options;
  options.chunk_atoms = settings.chunk_atoms;
  options.replay = !settings.plain_launches;
  options.precision = precision;
  const Kokkos::Timer timer;
  const auto [entry, built] = potentials_.try_emplace(precision, model_, options);
  if (built) std::cerr << name << ": tables built in " << timer.seconds() << " s\n";
  const potential::Potential& potential = entry->second;
  double ms = 0;
  on_space(settings, [&](const auto& space) {
    ms = time_steps(space, frame_, potential, name, cell_, copies, exact_);
  });
  return ms;
}

}  // namespace dptab::benchmark
