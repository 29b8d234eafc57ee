#pragma once

// The units that a file of frames states, and the factors that turn them into eV and Å.

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace dptab::io::detail {

/// `length` stands for both the positions and the cell.
enum class Quantity { length, position, cell, energy, force, virial, stress };

/// Empty if `unit` is no unit of `quantity` that we know. Letter case does not matter.
std::optional<double> unit_factor(Quantity quantity, std::string_view unit);

/// Whether `word` stands for the positions, the cell or all lengths, as "coordinates" does.
bool names_length(std::string_view word);
/// Whether `word` stands for a quantity that we do not read, such as "time" or "dipole".
bool names_other_quantity(std::string_view word);

class Units {
 public:
  /// Whether `key`, in lower case, announces units: "units", "energy-unit", "unit_length".
  static bool is_key(std::string_view key);

  // Both throw for a length that is unknown or contradicts another. Labels are only marked.
  void state(const std::string& where, std::string_view key, std::string_view value);
  void state(const std::string& where, Quantity quantity, std::string_view unit);

  /// Whether a unit was stated for `position` or `cell`, or for all lengths.
  bool states(Quantity length) const;
  /// Whether any stated unit is not the one that goes with eV and Å.
  bool are_foreign() const;
  /// The factor of `position` or `cell`.
  double of_length(Quantity length) const;
  /// Throws if only one of the positions and the cell has a unit, and that is not Å.
  void require_both_lengths(const std::string& where) const;
  /// Empty if the unit is unknown, or cannot be told from the others.
  std::optional<double> of_label(Quantity label) const;

 private:
  void state_list(const std::string& where, std::string_view list);
  bool state_system(const std::string& where, const std::string& name);
  const std::optional<double>& factor(Quantity quantity) const {
    return factors_.at(static_cast<std::size_t>(quantity));
  }

  std::array<std::optional<double>, 7> factors_;  ///< NaN for a label's unknown unit
  bool energy_is_general_ = false;                ///< so that it also holds for forces and stress
};

}  // namespace dptab::io::detail
