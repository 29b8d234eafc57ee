// Many small frames from host arrays to host arrays, with their neighbour search.

#include <cmath>
#include <dptab/core/kokkos_compat.hpp>
#include <dptab/io/model.hpp>
#include <dptab/potential/calculator.hpp>
#include <iostream>
#include <random>

#include "frame.hpp"

namespace dptab::benchmark {
namespace {

using potential::Precision;

constexpr std::size_t cell_atoms = 32;

/// 2 × 2 × 2 cubes of fcc copper, each frame strained and rattled in its own way.
struct CopperCells {
  explicit CopperCells(int frames) : types(frames * cell_atoms) {
    std::mt19937 random(1);  // NOLINT(cert-msc51-cpp)
    std::uniform_real_distribution<double> uniform(-1, 1);
    for (int frame = 0; frame < frames; ++frame) {
      const double half = 3.615 / 2 * (1 + 0.02 * uniform(random));
      cells.push_back({{4 * half, 0, 0, 0, 4 * half, 0, 0, 0, 4 * half}, {true, true, true}});
      for (int point = 0; point < 64; ++point) {
        const std::array<int, 3> at{point % 4, point / 4 % 4, point / 16};
        if ((at[0] + at[1] + at[2]) % 2 == 1) continue;
        for (const int steps : at) positions.push_back(steps * half + 0.1 * uniform(random));
      }
      first_atom.push_back(static_cast<std::int64_t>(positions.size() / 3));
    }
  }

  potential::Batch batch() const { return {first_atom, types, positions, cells}; }
  const potential::Results& alone(potential::Calculator& calculator, std::size_t frame) const {
    return calculator.evaluate({types.data(), cell_atoms}, cells[frame],
                               {{&positions[3 * cell_atoms * frame], 3 * cell_atoms}});
  }

  std::vector<std::int64_t> first_atom{0};
  std::vector<std::int32_t> types;
  std::vector<double> positions;
  std::vector<potential::Cell> cells;
};

/// The most that Kokkos holds during `work`, beyond what it held before.
double peak_bytes(const std::function<void()>& work) {
  namespace tools = Kokkos::Tools::Experimental;
  static double held;
  static double peak;
  held = peak = 0;
  tools::set_allocate_data_callback(
      [](Kokkos::Tools::SpaceHandle, const char*, const void*, std::uint64_t bytes) {
        peak = std::max(peak, held += static_cast<double>(bytes));
      });
  tools::set_deallocate_data_callback(
      [](Kokkos::Tools::SpaceHandle, const char*, const void*, std::uint64_t bytes) {
        held -= static_cast<double>(bytes);
      });
  work();
  tools::set_allocate_data_callback(nullptr);
  tools::set_deallocate_data_callback(nullptr);
  return peak;
}

void check(const std::string& name, const CopperCells& cells, const potential::BatchResults& found,
           potential::Calculator& exact, double tolerance) {
  if (!found.errors.empty()) detail::fail(name.c_str(), found.errors[0].message);
  const auto expect = [&](const char* what, double value, double expected) {
    if (!(std::abs(value - expected) <= tolerance * std::max(1.0, std::abs(expected))))
      detail::fail(name.c_str(), what, " is ", value, ", expected ", expected);
  };
  for (std::size_t sample = 0; sample <= 8; ++sample) {
    const std::size_t frame = (cells.cells.size() - 1) * sample / 8;
    const potential::Results& expected = cells.alone(exact, frame);
    expect("an energy", found.energy[frame], expected.energy);
    expect("a virial", found.virial[9 * frame] / cell_atoms, expected.virial[0] / cell_atoms);
    for (std::size_t i = 0; i < 3 * cell_atoms; ++i)
      expect("a force", found.forces[3 * cell_atoms * frame + i], expected.forces[i]);
  }
}

}  // namespace

void run_batches(Frame& frame) {
  const Settings& settings = frame.settings();
  const std::string path = find_in_models(settings, "copper.pb");
  if (path.empty()) return;
  const potential::Model model = io::read_model(path);
  const std::vector<std::string> spaces = potential::Calculator::spaces();
  const std::string& space = settings.on_gpu ? spaces.front() : spaces.back();
  potential::Options options;
  options.exact = true;
  potential::Calculator exact(potential::Potential(model, options), space);
  options.exact = false;
  options.chunk_atoms = settings.chunk_atoms;

  for (const Precision precision : {Precision::f64, Precision::mixed}) {
    options.precision = precision;
    std::optional<potential::Potential> tables;
    for (const int count : settings.on_gpu ? std::vector{10000, 100000} : std::vector{200}) {
      const std::string name =
          detail::concat("frames_", count < 1000 ? count : count / 1000, count < 1000 ? "" : "k",
                         precision == Precision::f64 ? "_f64" : "_mixed");
      if (!frame.wants(name)) continue;
      if (!tables) tables.emplace(model, options);
      const CopperCells cells(count);
      potential::Calculator calculator(*tables, space);
      const potential::BatchResults* found = nullptr;
      const double bytes = peak_bytes([&] { found = &calculator.evaluate_batch(cells.batch()); });
      check(name, cells, *found, exact, precision == Precision::f64 ? 1e-6 : 1e-4);
      const double ms = frame.time_ms([&] { calculator.evaluate_batch(cells.batch()); });
      constexpr int few = 50;
      const double ms_alone = frame.time_ms([&] {
        for (int i = 0; i < few; ++i) cells.alone(calculator, i);
      });
      std::cerr << name << ": " << std::lround(bytes / 1e6) << " MB of workspace; frame by frame, "
                << ms_alone * count / few << " ms\n";
      frame.print({name, ms, {}, {}});
    }
  }
}

}  // namespace dptab::benchmark
