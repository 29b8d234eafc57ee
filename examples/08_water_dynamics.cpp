// Constant-energy dynamics of water with a whole model. Positions, velocities, forces and the
// neighbour list stay in the memory of the execution space.
//
// usage: 08_water_dynamics MODEL.dp WATER.xyz [PICOSECONDS]

#include <cmath>
#include <cstdio>
#include <dptab/io/frames.hpp>
#include <dptab/io/model.hpp>
#include <dptab/potential/evaluator.hpp>
#include <random>

namespace potential = dptab::potential;

// nvcc cannot launch lambdas from an unnamed namespace in a file whose name starts with a digit.
namespace water {

using Space = Kokkos::DefaultExecutionSpace;
using Vectors = Kokkos::View<double* [3], Kokkos::LayoutRight>;

constexpr double time_step = 0.4;          // fs
constexpr double mass_unit = 103.6427;     // eV fs^2 / Å^2 in a dalton
constexpr double boltzmann = 8.617333e-5;  // eV / K
constexpr int steps_per_list = 10;
constexpr double skin = 1;  // Å; `check` throws if an atom moves by more than half of it

struct Atoms {
  Kokkos::View<std::int32_t*> types;
  Kokkos::View<double*> masses;
  Vectors positions, velocities, forces;

  void kick_and_drift(const Space& space, double kick, double drift) const {
    const Atoms atoms = *this;
    Kokkos::parallel_for(
        Kokkos::RangePolicy<Space>(space, 0, masses.size()), KOKKOS_LAMBDA(int i) {
          for (int a = 0; a < 3; ++a) {
            atoms.velocities(i, a) += kick * atoms.forces(i, a) / atoms.masses(i);
            atoms.positions(i, a) += drift * atoms.velocities(i, a);
          }
        });
  }

  double kinetic_energy(const Space& space) const {
    const Atoms atoms = *this;
    double total = 0;
    Kokkos::parallel_reduce(
        Kokkos::RangePolicy<Space>(space, 0, masses.size()),
        KOKKOS_LAMBDA(int i, double& sum) {
          for (int a = 0; a < 3; ++a)
            sum += atoms.masses(i) * atoms.velocities(i, a) * atoms.velocities(i, a) / 2;
        },
        total);
    return total;
  }
};

Atoms atoms_at(double temperature, const dptab::io::Frame& frame, const potential::Model& model) {
  const std::size_t count = frame.atoms();
  Atoms atoms{Kokkos::View<std::int32_t*>("types", count), Kokkos::View<double*>("masses", count),
              Vectors("positions", count), Vectors("velocities", count), Vectors("forces", count)};
  const auto fill = [](const auto& view, const auto& value_at) {
    const auto host = Kokkos::create_mirror_view(view);
    for (std::size_t i = 0; i < host.size(); ++i) host.data()[i] = value_at(i);
    Kokkos::deep_copy(view, host);
  };
  const auto mass = [&](std::size_t i) {
    return mass_unit * (model.type_map[frame.types[i]] == "H" ? 1.008 : 15.999);
  };
  std::mt19937 engine(1);
  std::normal_distribution<double> normal;
  fill(atoms.types, [&](std::size_t i) { return frame.types[i]; });
  fill(atoms.masses, mass);
  fill(atoms.positions, [&](std::size_t i) { return frame.positions[i]; });
  fill(atoms.velocities, [&](std::size_t i) {
    return normal(engine) * std::sqrt(boltzmann * temperature / mass(i / 3));
  });
  return atoms;
}

/// The total energy after each list, in eV per atom.
std::vector<double> run(const potential::Model& model, const dptab::io::Frame& frame, int lists) {
  const Space space;
  const Atoms atoms = atoms_at(300, frame, model);
  const Kokkos::View<double> energy("energy");
  potential::Evaluator<Space> evaluator(space, potential::Potential(model));
  const potential::Inputs<> inputs{atoms.positions};
  const potential::Outputs<> outputs{energy, atoms.forces};
  std::vector<double> totals;
  for (int list = 0; list < lists; ++list) {
    evaluator.prepare(space, atoms.types, atoms.positions, frame.cell, skin);
    if (list == 0) evaluator.compute(space, inputs, outputs);
    for (int step = 0; step < steps_per_list; ++step) {
      atoms.kick_and_drift(space, time_step / 2, time_step);
      evaluator.compute(space, inputs, outputs);
      atoms.kick_and_drift(space, time_step / 2, 0);
    }
    if (evaluator.check(space).truncated_atoms > 0) std::puts("warning: more neighbours than sel");

    double potential_energy = 0;
    Kokkos::deep_copy(potential_energy, energy);
    const double kinetic = atoms.kinetic_energy(space) / static_cast<double>(frame.atoms());
    totals.push_back(kinetic + potential_energy / static_cast<double>(frame.atoms()));
    if (list % 50 == 49) {
      std::printf("%5.2f ps  %5.1f K  %.6f eV per atom\n",
                  (list + 1) * steps_per_list * time_step / 1000, kinetic / (1.5 * boltzmann),
                  totals.back());
    }
  }
  return totals;
}

/// How much a straight line through `values` rises from the first to the last.
double drift_of(const std::vector<double>& values) {
  const double middle = static_cast<double>(values.size() - 1) / 2;
  double moment = 0;
  double spread = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double time = static_cast<double>(i) - middle;
    moment += time * (values[i] - values[0]);
    spread += time * time;
  }
  return 2 * middle * moment / spread;
}

}  // namespace water

int main(int argc, char** argv) try {
  using water::drift_of, water::run, water::steps_per_list, water::time_step;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (argc < 3) throw dptab::Error("usage: 08_water_dynamics MODEL.dp WATER.xyz [PICOSECONDS]");
  const potential::Model model = dptab::io::read_model(argv[1]);
  const double picoseconds = argc > 3 ? std::stod(argv[3]) : 2;
  const int lists =
      std::max(2, static_cast<int>(std::lround(1000 * picoseconds / time_step / steps_per_list)));
  const double drift =
      1000 * drift_of(run(model, dptab::io::read_frame(argv[2], model.type_map), lists));
  std::printf("drift: %.4f meV per atom\n", drift);
  return std::abs(drift) < 0.05 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
