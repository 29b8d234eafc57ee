#pragma once

// The values of fparam and aparam at each step.

#include <dptab/potential/model.hpp>
#include <vector>

#include "lammps/settings.hpp"
#include "pointers.h"

namespace LAMMPS_NS {
class Compute;
class Fix;
}  // namespace LAMMPS_NS

namespace dptab::lammps {

/// Whatever throws `Error` here does so on all ranks.
class Parameters : LAMMPS_NS::Pointers {
 public:
  Parameters(LAMMPS_NS::LAMMPS* lammps, const Settings& settings, const potential::Model& model);

  /// Finds the computes and the fix, before each run.
  void connect();
  /// Collective. Returns whether any value may have changed.
  bool refresh();
  /// Whether `refresh` runs a compute or a fix.
  bool varies() const { return frame_compute_ || frame_fix_ || atom_compute_; }

  const std::vector<double>& frame() const { return frame_; }  ///< empty for the model's default
  const std::vector<double>& atoms() const { return atoms_; }  ///< (local atoms, count)

 private:
  LAMMPS_NS::Compute* find_compute(const ParameterSource& source) const;
  void read_frame_compute();
  void read_frame_fix();
  void read_atom_compute();

  ParameterSource frame_source_;
  ParameterSource atom_source_;
  int frame_count_;
  int atom_count_;
  LAMMPS_NS::Compute* frame_compute_ = nullptr;
  LAMMPS_NS::Fix* frame_fix_ = nullptr;
  LAMMPS_NS::Compute* atom_compute_ = nullptr;
  std::vector<double> frame_;
  std::vector<double> atoms_;
};

}  // namespace dptab::lammps
