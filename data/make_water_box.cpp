// Writes water.xyz: 64 rigid molecules at 1 g/cm³, annealed by Monte Carlo with the charges and
// Lennard-Jones terms of SPC/E so that they form a hydrogen-bonded liquid.

#include <array>
#include <cmath>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <random>
#include <vector>

namespace {

using Vector = std::array<double, 3>;
using Molecule = std::array<Vector, 3>;  // O, H, H

constexpr int per_edge = 4;
constexpr double edge = 12.42;  // Å
constexpr double cutoff = edge / 2;

/// In eV. The Coulomb force is shifted to vanish at the cutoff.
double pair_energy(const Molecule& first, const Molecule& second) {
  constexpr std::array<double, 3> charge{-0.8476, 0.4238, 0.4238};
  constexpr double coulomb = 14.399645;
  constexpr double sigma = 3.166;
  constexpr double epsilon = 0.006739;
  double energy = 0;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      double square = 0;
      for (int axis = 0; axis < 3; ++axis) {
        const double d = first[i][axis] - second[j][axis];
        const double nearest = d - edge * std::rint(d / edge);
        square += nearest * nearest;
      }
      if (square >= cutoff * cutoff) continue;
      const double r = std::sqrt(square);
      energy += coulomb * charge[i] * charge[j] * (1 / r - 2 / cutoff + r / (cutoff * cutoff));
      if (i != 0 || j != 0) continue;
      const double sixth = std::pow(sigma * sigma / square, 3);
      energy += 4 * epsilon * sixth * (sixth - 1);
    }
  }
  return energy;
}

std::vector<Molecule> lattice() {
  std::vector<Molecule> molecules;
  for (int site = 0; site < per_edge * per_edge * per_edge; ++site) {
    const auto along = [&](int stride) {
      const int cell = site / stride % per_edge;
      return (cell + 0.5) * edge / per_edge;
    };
    const double x = along(1);
    const double y = along(per_edge);
    const double z = along(per_edge * per_edge);
    // Bonds of 0.98 Å at 105 degrees, as in the liquid.
    molecules.push_back({{{x, y, z}, {x + 0.7775, y + 0.5966, z}, {x - 0.7775, y + 0.5966, z}}});
  }
  return molecules;
}

class MonteCarlo {
 public:
  void sweep(std::vector<Molecule>& molecules, double kelvin) {
    for (Molecule& molecule : molecules) {
      const Molecule trial = moved(molecule);
      double change = 0;
      for (const Molecule& other : molecules) {
        if (&other != &molecule) change += pair_energy(trial, other) - pair_energy(molecule, other);
      }
      if (uniform() < std::exp(-change / (8.617333e-5 * kelvin))) molecule = trial;
    }
  }

 private:
  // The standard's distributions differ between libraries; its generator does not.
  double uniform() { return static_cast<double>(random_()) / 0x1p32; }

  /// Turned about an axis through the oxygen, and shifted.
  Molecule moved(Molecule molecule) {
    const double angle = 0.8 * (uniform() - 0.5);
    const auto u = random_() % 3;
    const auto v = (u + 1) % 3;
    for (const int hydrogen : {1, 2}) {
      const double du = molecule[hydrogen][u] - molecule[0][u];
      const double dv = molecule[hydrogen][v] - molecule[0][v];
      molecule[hydrogen][u] = molecule[0][u] + du * std::cos(angle) - dv * std::sin(angle);
      molecule[hydrogen][v] = molecule[0][v] + du * std::sin(angle) + dv * std::cos(angle);
    }
    for (int axis = 0; axis < 3; ++axis) {
      const double shift = 0.3 * (uniform() - 0.5);
      for (Vector& atom : molecule) atom[axis] += shift;
    }
    return molecule;
  }

  std::mt19937 random_{1};
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: make_water_box FOLDER\n";
    return 2;
  }
  std::vector<Molecule> molecules = lattice();
  MonteCarlo sampler;
  for (const double kelvin : {1000, 500, 330, 300}) {
    for (int sweep = 0; sweep < 1000; ++sweep) sampler.sweep(molecules, kelvin);
  }

  std::ofstream file(std::string(argv[1]) + "/water.xyz");
  file << 3 * molecules.size() << "\nLattice=\"" << edge << " 0 0 0 " << edge << " 0 0 0 " << edge
       << "\" Properties=species:S:1:pos:R:3 pbc=\"T T T\"\n"
       << std::fixed << std::setprecision(6);
  for (const Molecule& molecule : molecules) {
    for (int atom = 0; atom < 3; ++atom) {
      file << "OHH"[atom];
      // Molecules stay whole, with their oxygen in the cell.
      for (int axis = 0; axis < 3; ++axis) {
        file << std::setw(11) << molecule[atom][axis] - edge * std::floor(molecule[0][axis] / edge);
      }
      file << '\n';
    }
  }
  if (file.flush()) return 0;
  std::cerr << "cannot write water.xyz in " << argv[1] << '\n';
  return 1;
}
