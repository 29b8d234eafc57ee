// Calls the kernels from a time-step loop, on arrays that the caller allocated and on the caller's
// instance. Particles in one dimension move in a potential that is given as an se_r table; total
// energy stays constant only if forward and grad agree.

#include <cmath>
#include <cstdio>
#include <dptab/descriptor/se_r.hpp>
#include <dptab/table/fit.hpp>

using Space = Kokkos::DefaultExecutionSpace;
using Memory = Space::memory_space;

constexpr dptab::Index particles = 256;
constexpr dptab::Index channels = 2;
constexpr double time_step = 1e-3;

/// The caller's own storage; dptab sees it through unmanaged Views.
struct System {
  double* x = allocate(particles);
  double* velocity = allocate(particles);
  double* gradient = allocate(particles);
  double* terms = allocate(particles * channels);
  double* weights = allocate(particles * channels);

  static double* allocate(dptab::Index count) {
    return static_cast<double*>(Kokkos::kokkos_malloc<Memory>(count * sizeof(double)));
  }
  void free() const {
    for (double* array : {x, velocity, gradient, terms, weights})
      Kokkos::kokkos_free<Memory>(array);
  }
};

/// The two terms of a double well, x^4 / 4 and cos x.
void well(double x, double* value, double* slope, double* curvature) {
  value[0] = x * x * x * x / 4;
  slope[0] = x * x * x;
  curvature[0] = 3 * x * x;
  value[1] = std::cos(x);
  slope[1] = -std::sin(x);
  curvature[1] = -std::cos(x);
}

double relative_drift(const Space& space, const System s) {
  // Made once: this allocates and blocks.
  const dptab::FittedTable fitted =
      dptab::fit_table(dptab::Zones::radial, {-2, 2, 4, 0.05, 0.25}, channels, well);
  std::printf("table error: %.1e in value, %.1e in slope\n", fitted.value.error,
              fitted.slope.error);
  const dptab::Table<double, Memory> table(space, fitted.data);

  using Matrix = Kokkos::View<double**, Kokkos::LayoutRight, Memory, Kokkos::MemoryUnmanaged>;
  using Cube = Kokkos::View<double***, Kokkos::LayoutRight, Memory, Kokkos::MemoryUnmanaged>;
  const Matrix x(s.x, particles, 1);
  const Matrix gradient(s.gradient, particles, 1);
  const Cube terms(s.terms, particles, 1, channels);
  const Cube weights(s.weights, particles, 1, channels);

  const Kokkos::RangePolicy<Space> all(space, 0, particles);
  Kokkos::deep_copy(space, weights, 1.0);
  Kokkos::parallel_for(
      "start", all, KOKKOS_LAMBDA(int i) {
        s.x[i] = 3.0 * i / particles - 1.5;
        s.velocity[i] = 0.5;
      });

  double energies[2] = {};
  for (double& energy : energies) {
    // Nothing in this loop allocates or waits for the device.
    for (int step = 0; step < 1000; ++step) {
      Kokkos::parallel_for(
          "drift", all, KOKKOS_LAMBDA(int i) { s.x[i] += time_step / 2 * s.velocity[i]; });
      dptab::se_r_grad(space, table, x, weights, gradient);
      Kokkos::parallel_for(
          "kick and drift", all, KOKKOS_LAMBDA(int i) {
            s.velocity[i] -= time_step * s.gradient[i];
            s.x[i] += time_step / 2 * s.velocity[i];
          });
    }
    dptab::se_r_forward(space, table, x, terms);
    Kokkos::parallel_reduce(
        "energy", all,
        KOKKOS_LAMBDA(int i, double& sum) {
          sum += terms(i, 0, 0) + terms(i, 0, 1) + s.velocity[i] * s.velocity[i] / 2;
        },
        energy);
    std::printf("total energy: %.8f\n", energy);
  }
  return std::abs(energies[1] / energies[0] - 1);
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const System system;
  const double drift = relative_drift(Space(), system);
  system.free();
  std::printf("relative drift: %.1e\n", drift);
  return drift < 1e-6 ? 0 : 1;
}
