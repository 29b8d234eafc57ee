#pragma once

// What the evaluator and the calculator share.

#include <array>
#include <cstdint>
#include <dptab/core/error.hpp>

namespace dptab::potential {

/// The type of an atom that is neither a centre nor a neighbour.
inline constexpr std::int32_t no_type = -1;

/// The default is an open system.
struct Cell {
  std::array<double, 9> vectors{};  ///< rows are lattice vectors; only periodic ones are read
  std::array<bool, 3> periodic{};
};

/// What happened since the last check, short of an error.
struct Status {
  /// Atoms that had more neighbours than `sel` and lost the farthest, as in DeePMD-kit. Energy is
  /// then not conserved, so front ends should warn.
  std::int64_t truncated_atoms = 0;
  /// Atoms that were evaluated exactly because a neighbour was closer than the tables reach.
  std::int64_t close_atoms = 0;
};

/// An error that concerns particular atoms, for a front end that numbers them in its own way.
class AtomError : public Error {
 public:
  AtomError(const std::string& message, std::string fault, std::int64_t first, std::int64_t second)
      : Error(message), cause(std::move(fault)), atom(first), other(second) {}

  std::string cause;  ///< continues "atom 3" or "atoms 3 and 5", such as "are at the same place"
  std::int64_t atom;
  std::int64_t other;  ///< or -1
};

}  // namespace dptab::potential
