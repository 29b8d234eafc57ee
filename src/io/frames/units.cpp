#include "io/frames/units.hpp"

#include <algorithm>
#include <cmath>
#include <dptab/core/error.hpp>
#include <limits>

#include "io/text.hpp"

namespace dptab::io::detail {
namespace {

using dptab::detail::concat;

// CODATA 2018.
constexpr double bohr = 0.529177210903;
constexpr double hartree = 27.211386245988;
constexpr double kilojoule_per_mole = 1e3 / 96485.33212331;
constexpr double pascal = 1 / 1.602176634e11;

template <class Value>
struct Spelling {
  const char* names;  ///< in lower case, between blanks
  Value value;
};

template <class Value, std::size_t count>
std::optional<Value> look_up(const Spelling<Value> (&table)[count], std::string_view name) {
  for (const Spelling<Value>& entry : table) {
    const std::vector<std::string_view> names = split(entry.names, " ");
    if (std::find(names.begin(), names.end(), name) != names.end()) return entry.value;
  }
  return std::nullopt;
}

constexpr Spelling<bool> systems[] = {{"au atomic atomicunit atomicunits", true}, {"ase", false}};
// The three signs are A with a ring in both cases, and the Ångström sign.
constexpr Spelling<double> lengths[] = {
    {"a aa ang angs angstrom angstroms angstroem \u00c5 \u00e5 \u212b \u00c5ngstr\u00f6m", 1},
    {"bohr bohrs a0", bohr},
    {"nm nanometer nanometers nanometre nanometres", 10},
    {"pm picometer picometers picometre picometres", 0.01},
    {"m meter metre", 1e10}};
constexpr Spelling<double> energies[] = {{"ev electronvolt", 1},
                                         {"mev", 1e-3},
                                         {"ha eh hartree hartrees", hartree},
                                         {"ry rydberg", hartree / 2},
                                         {"kj/mol kjmol", kilojoule_per_mole},
                                         {"kcal/mol kcalmol", 4.184 * kilojoule_per_mole}};
constexpr Spelling<double> pressures[] = {
    {"pa", pascal},        {"kpa", 1e3 * pascal},  {"mpa", 1e6 * pascal},   {"gpa", 1e9 * pascal},
    {"bar", 1e5 * pascal}, {"kbar", 1e8 * pascal}, {"atm", 101325 * pascal}};

constexpr Spelling<Quantity> quantities[] = {
    {"length lengths distance distances", Quantity::length},
    {"pos position positions coord coords coordinate coordinates xyz", Quantity::position},
    {"cell box lattice", Quantity::cell},
    {"energy energies freeenergy refenergy dftenergy e", Quantity::energy},
    {"force forces refforce refforces dftforce dftforces f", Quantity::force},
    {"virial virials refvirial refvirials dftvirial", Quantity::virial},
    {"stress stresses refstress dftstress", Quantity::stress}};

constexpr Spelling<bool> other_quantities[] = {
    {"time timestep mass masses temperature pressure charge charges dipole dipoles velocity "
     "velocities momenta magmom magmoms frequency frequencies wavelength gradient gradients",
     true}};
// A list of units may hold these beside those that concern us.
constexpr Spelling<bool> other_units[] = {{"fs ps ns amu dalton k kelvin debye thz", true}};
constexpr Spelling<bool> fillers[] = {{"json unit units in and", true}};

/// In lower case and without the signs that spellings differ in: "eV / Ang^3" gives "ev/ang3".
std::string plain(std::string_view text) {
  std::string result = joined(split(lower_case(text), " _-.^*"), "");
  if (const std::size_t cube = result.find("\u00b3"); cube != result.npos) {
    result.replace(cube, 2, "3");
  }
  return result;
}

/// What a key is the unit of, which is empty for "units".
std::optional<std::string> subject_of(std::string_view key) {
  if (key.find("unit") == key.npos) return std::nullopt;
  const std::string name = plain(key);
  for (const std::string_view word : {"units", "unit"}) {
    if (name.size() < word.size()) continue;
    const std::size_t rest = name.size() - word.size();
    if (name.compare(rest, word.size(), word) == 0) return name.substr(0, rest);
    // A unit cell is no unit.
    if (name.rfind(word, 0) == 0 && name != "unitcell") return name.substr(word.size());
  }
  return std::nullopt;
}

/// An energy over a length to the power of 1 or 3.
std::optional<double> ratio_factor(const std::string& name, int power) {
  const std::size_t slash = name.rfind('/');
  if (slash == name.npos || (power == 3 && name.back() != '3')) return std::nullopt;
  const std::string below = name.substr(slash + 1, name.size() - slash - (power == 3 ? 2 : 1));
  const auto energy = unit_factor(Quantity::energy, name.substr(0, slash));
  const auto length = unit_factor(Quantity::length, below);
  if (!energy || !length) return std::nullopt;
  return *energy / std::pow(*length, power);
}

bool is_length(Quantity quantity) { return quantity <= Quantity::cell; }

/// The power of length that divides the energy in a label.
int length_power(Quantity label) {
  if (label == Quantity::force) return 1;
  return label == Quantity::stress ? 3 : 0;
}

}  // namespace

std::optional<double> unit_factor(Quantity quantity, std::string_view unit) {
  const std::string name = plain(unit);
  const int power = length_power(quantity);
  if (const std::optional<bool> atomic = look_up(systems, name)) {
    if (!*atomic) return 1;
    return is_length(quantity) ? bohr : hartree / std::pow(bohr, power);
  }
  if (is_length(quantity)) return look_up(lengths, name);
  if (power == 0) return look_up(energies, name);
  if (const auto pressure = look_up(pressures, name); pressure && power == 3) return pressure;
  return ratio_factor(name, power);
}

bool names_length(std::string_view word) {
  return is_length(look_up(quantities, plain(word)).value_or(Quantity::energy));
}

bool names_other_quantity(std::string_view word) {
  return look_up(other_quantities, plain(word)).has_value();
}

bool Units::is_key(std::string_view key) { return subject_of(key).has_value(); }

void Units::state(const std::string& where, std::string_view key, std::string_view value) {
  const std::optional<std::string> subject = subject_of(key);
  if (!subject) return;
  if (subject->empty()) return state_list(where, value);
  if (const auto quantity = look_up(quantities, *subject)) return state(where, *quantity, value);
  // Units of time, dipoles and the like do not concern us, but a length might.
  if (!names_other_quantity(*subject) && look_up(lengths, plain(value)).value_or(1) != 1) {
    throw Error(concat(where, ": cannot tell what ", printable(key), " gives in ", printable(value),
                       "; length_unit gives the unit of the positions and the cell"));
  }
}

void Units::state(const std::string& where, Quantity quantity, std::string_view unit) {
  constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
  const double given = unit_factor(quantity, unit).value_or(unknown);
  std::optional<double>& known = factors_.at(static_cast<std::size_t>(quantity));
  const bool contradicts = known && *known != given;
  if (is_length(quantity) && (std::isnan(given) || contradicts)) {
    throw Error(concat(
        where, ": the unit of length '", printable(unit), "' ",
        std::isnan(given) ? "is none of angstrom, bohr, nm and pm" : "contradicts another one"));
  }
  known = contradicts ? unknown : given;
}

bool Units::state_system(const std::string& where, const std::string& name) {
  if (name == "metal" || name == "real") {
    // These are LAMMPS', whose pressure has another sign than a stress.
    state(where, Quantity::length, "angstrom");
    state(where, Quantity::energy, name == "metal" ? "eV" : "kcal/mol");
    if (!factor(Quantity::stress)) state(where, Quantity::stress, name);
  } else if (look_up(systems, name)) {
    state(where, Quantity::length, name);
    state(where, Quantity::energy, name);
  } else {
    return false;
  }
  return energy_is_general_ = true;
}

/// Such as "bohr", "atomic units", "eV, Ang", or a dictionary {"length": "nm"}.
void Units::state_list(const std::string& where, std::string_view list) {
  std::vector<std::string_view> words = split(list, " \t,;:=\"'\\{}[]()");
  const auto is_filler = [](std::string_view word) {
    return look_up(fillers, plain(word)).has_value();
  };
  words.erase(std::remove_if(words.begin(), words.end(), is_filler), words.end());
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const std::string name = plain(word);
    if (const auto subject = look_up(quantities, name); subject && i + 1 < words.size()) {
      state(where, *subject, words[++i]);
      continue;
    }
    if (names_other_quantity(name)) {
      // Its unit is one word, or a charge times a length, as in "e bohr".
      i +=
          i + 2 < words.size() && words[i + 1] == "e" && unit_factor(Quantity::length, words[i + 2])
              ? 2
              : 1;
      continue;
    }
    if (look_up(other_units, name) || state_system(where, name)) continue;
    if (unit_factor(Quantity::energy, name.substr(0, name.find("/atom"))) &&
        name.find("/atom") != name.npos) {
      state(where, Quantity::energy, word);
      continue;
    }
    constexpr std::array kinds{Quantity::length, Quantity::energy, Quantity::force,
                               Quantity::stress};
    const auto* kind = std::find_if(kinds.begin(), kinds.end(),
                                    [&](Quantity each) { return unit_factor(each, word); });
    if (kind == kinds.end()) {
      throw Error(concat(where, ": the units '", printable(word),
                         "' are unknown; lengths may be in angstrom, bohr, nm or pm"));
    }
    state(where, *kind, word);
    energy_is_general_ = energy_is_general_ || *kind == Quantity::energy;
  }
}

bool Units::states(Quantity length) const { return factor(length) || factor(Quantity::length); }

bool Units::are_foreign() const {
  return std::any_of(factors_.begin(), factors_.end(),
                     [](const std::optional<double>& each) { return each.value_or(1) != 1; });
}

double Units::of_length(Quantity length) const {
  return factor(length).value_or(factor(Quantity::length).value_or(1));
}

void Units::require_both_lengths(const std::string& where) const {
  if (states(Quantity::position) == states(Quantity::cell)) return;
  if (of_length(Quantity::position) == of_length(Quantity::cell)) return;
  const char* lacking = states(Quantity::cell) ? "positions" : "cell";
  throw Error(concat(where, ": only one of the positions and the cell has a unit; add ", lacking,
                     "_unit, as angstrom, bohr, nm or pm"));
}

std::optional<double> Units::of_label(Quantity label) const {
  std::optional<double> result = factor(label);
  if (!result) {
    const std::optional<double>& energy = factor(Quantity::energy);
    const double length = of_length(Quantity::position);
    // Beside positions in bohr, an energy without a unit is as likely in hartree as in eV.
    if (length != 1 && !energy) return std::nullopt;
    // As in dpdata, energy-unit alone leaves forces and stress in eV and Å.
    const bool follows = length != 1 || energy_is_general_ || label == Quantity::virial;
    result = follows ? energy.value_or(1) / std::pow(length, length_power(label)) : 1;
  }
  return std::isnan(*result) ? std::nullopt : result;
}

}  // namespace dptab::io::detail
