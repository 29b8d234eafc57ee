#pragma once

// Evaluates the models on LAMMPS' atoms. It is all that differs between dptab and dptab/kk.

#include <dptab/potential/calculator.hpp>
#include <memory>

#include "lammps/models.hpp"
#include "lammps/parameters.hpp"

namespace LAMMPS_NS {
class NeighList;
}

namespace dptab::lammps {

/// The parts of `Results` that must reach the host.
struct Needs {
  bool totals = false;
  bool forces = false;
  bool atom_energy = false;
  bool atom_virial = false;
};

class Engine : protected LAMMPS_NS::Pointers {
 public:
  explicit Engine(LAMMPS_NS::LAMMPS* lammps) : Pointers(lammps) {}

  /// Collective; precedes the evaluations of a step.
  virtual void begin_step(LAMMPS_NS::NeighList& list, bool is_new_list, Parameters& parameters) = 0;
  /// In eV and Å, and valid until the next call. Involves no other rank.
  virtual const potential::Results& evaluate(std::size_t model, const Needs& needs) = 0;
  /// Collective. Adds the last evaluation's forces, times `factor`, to those of LAMMPS.
  virtual void add_forces(double factor) = 0;
};

}  // namespace dptab::lammps
