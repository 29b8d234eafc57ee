#pragma once

// The models of one pair style, and how LAMMPS' types and units map onto them.

#include <dptab/potential/potential.hpp>
#include <dptab/potential/types.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "lammps/settings.hpp"

namespace dptab::lammps {

/// LAMMPS' types start at 1, which leaves this one for atoms that no model is to see.
inline constexpr int absent_type = 0;

struct Models {
  /// Tabulates the model in a file's `bytes`; Kokkos must be running.
  void add(const std::string& path, std::string_view bytes, const Settings& settings);

  /// `names` has an element or "NULL" for each of LAMMPS' types; without any, types map in order.
  /// Returns a warning, or nothing.
  std::string map_types(std::vector<std::string> names, int lammps_types);

  bool is_mapped(int lammps_type) const { return types[0][lammps_type] != potential::no_type; }
  double cutoff() const;
  const potential::Model& first() const { return potentials[0].model(); }

  std::vector<std::string> paths;
  std::vector<potential::Potential> potentials;
  potential::MemberTypes types;  ///< [model][LAMMPS' type]
  std::string space;             ///< empty for the fastest
  double angstrom = 1;           ///< in LAMMPS' units
  double electronvolt = 1;
};

}  // namespace dptab::lammps
