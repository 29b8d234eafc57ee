#pragma once

// Whole steps of a model: energy, forces and virial from a list with a skin, on a repeated system.

#include <dptab/io/frames.hpp>
#include <dptab/potential/calculator.hpp>
#include <map>

#include "frame.hpp"

namespace dptab::benchmark {

/// The frame of that name, or the first if `name` is empty.
io::Frame read_system(const std::string& path, const std::string& name,
                      const potential::Model& model);

/// A space, and `word` in quotes.
std::string for_shell(const std::string& word);

/// The lines that a shell command prints.
std::vector<std::string> lines_from(const std::string& command);

/// One model on copies of one cell.
class Steps {
 public:
  Steps(const Frame& frame, potential::Model model, io::Frame cell);

  double cell_energy() const { return exact_.energy; }

  /// Checks a step against the exact evaluation of the cell, and returns its time.
  double time_ms(const std::string& name, const std::array<int, 3>& copies,
                 potential::Precision precision);

 private:
  const Frame& frame_;
  potential::Model model_;
  io::Frame cell_;
  potential::Results exact_;
  std::map<potential::Precision, potential::Potential> potentials_;
};

}  // namespace dptab::benchmark
