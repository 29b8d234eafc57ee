#pragma once

// What the pair style tells the user, short of an error.

#include <bitset>
#include <string>

#include "lammps/models.hpp"
#include "pointers.h"

namespace dptab::lammps {

/// Says each thing once for a `pair_style` command, however many runs and ranks there are.
class Report : LAMMPS_NS::Pointers {
 public:
  /// Warns of what reading and tabulating the models had to mend or assume.
  Report(LAMMPS_NS::LAMMPS* lammps, const Models& models);

  /// Logs a line for each model, unless it would be the same as before.
  void describe_models(const std::string& space);
  void note_bonded_pairs();

  /// Remembers what an evaluation on this rank has met.
  void add(const potential::Status& status);
  /// Collective. Warns of all that any rank has met for the first time.
  void warn_of_news();

 private:
  void warn_of_missing_tables();

  enum Event { truncated, closer_than_training, beyond_stored_tables, events };

  const Models& models_;
  std::string description_;
  std::vector<std::string> why_exact_;  ///< as last told, for each model
  bool noted_bonded_pairs_ = false;
  std::bitset<events> met_;
  std::bitset<events> warned_;
};

}  // namespace dptab::lammps
