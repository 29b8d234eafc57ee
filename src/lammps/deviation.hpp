#pragma once

// How far several models disagree, in the file format of `pair_style deepmd`.

#include <array>
#include <fstream>
#include <vector>

#include "lammps/settings.hpp"
#include "pointers.h"

namespace dptab::lammps {

/// What one model gives on this rank, in LAMMPS' units.
struct Prediction {
  std::vector<double> forces;  ///< (local atoms, 3), with the shares of their ghosts
  std::array<double, 9> virial;
};

/// Only rank 0 has the file, and only it throws.
class Deviation : LAMMPS_NS::Pointers {
 public:
  Deviation(LAMMPS_NS::LAMMPS* lammps, DeviationSettings settings, bool append);

  bool is_due() const;
  bool needs_ids() const { return settings_.atomic; }
  /// Collective.
  void write(const std::vector<Prediction>& predictions);

 private:
  std::array<double, 3> virial_columns(const std::vector<Prediction>& predictions) const;
  std::array<double, 3> force_columns(const std::vector<double>& spreads) const;
  std::vector<double> gather_by_id(std::vector<double> values) const;
  void end_line();

  DeviationSettings settings_;
  std::ofstream file_;
};

}  // namespace dptab::lammps
