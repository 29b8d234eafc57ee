#include "cli/label_errors.hpp"

#include <cmath>
#include <iomanip>
#include <iostream>

#include "cli/console.hpp"

namespace dptab::cli {

void LabelErrors::Sum::add(double difference) {
  squares += difference * difference;
  values += 1;
}

void LabelErrors::add(const io::Frame& frame, const potential::Results& results) {
  if (frame.atoms() == 0) return;
  const auto compare = [](Sum& sum, const double* ours, const std::vector<double>& labels,
                          std::size_t divisor) {
    for (std::size_t i = 0; i < labels.size(); ++i) {
      sum.add((ours[i] - labels[i]) / static_cast<double>(divisor));
    }
    if (!labels.empty()) ++sum.frames;
  };
  const io::Labels& labels = frame.labels;
  if (labels.energy) {
    const std::vector<double> energy(1, *labels.energy);
    compare(energy_, &results.energy, energy, 1);
    compare(energy_per_atom_, &results.energy, energy, frame.atoms());
  }
  compare(force_, results.forces.data(), labels.forces, 1);
  if (frame.cell.periodic == std::array<bool, 3>{}) return;
  compare(virial_, results.virial.data(), labels.virial, 1);
  compare(virial_per_atom_, results.virial.data(), labels.virial, frame.atoms());
}

void LabelErrors::print() const {
  // The names are those of `dp test`, which people's scripts search for.
  const auto show = [](const char* name, const Sum& sum, const char* unit) {
    if (sum.frames == 0) return;
    std::cout << detail::concat(std::left, std::setw(19), name, ": ", std::scientific,
                                std::setprecision(6), std::sqrt(sum.squares / sum.values), ' ',
                                unit, " (", counted(sum.frames, "labelled frame"), ")\n");
  };
  show("Energy RMSE", energy_, "eV");
  show("Energy RMSE/Natoms", energy_per_atom_, "eV");
  show("Force  RMSE", force_, "eV/Å");
  show("Virial RMSE", virial_, "eV");
  show("Virial RMSE/Natoms", virial_per_atom_, "eV");
}

}  // namespace dptab::cli
