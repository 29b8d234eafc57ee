#include "io/frames/labels.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "io/text.hpp"

namespace dptab::io::detail {
namespace {

std::vector<const char*> stems_of(Quantity quantity) {
  if (quantity == Quantity::energy) return {"energy", "free_energy", "total_energy", "energies"};
  if (quantity == Quantity::force) return {"forces", "force"};
  return {"virial", "virials", "stress", "stresses"};
}

// MACE's data has the second prefix, and QUIP's often the third.
constexpr std::array<const char*, 3> prefixes{"", "ref_", "dft_"};

Quantity stored_as(Quantity label, const std::string& stem) {
  return stem.rfind("stress", 0) == 0 ? Quantity::stress : label;
}

}  // namespace

StoredLabel find_label(Quantity quantity, const std::function<bool(const std::string&)>& has,
                       const std::string& where, Warnings& warnings) {
  StoredLabel label{quantity, "", {}};
  for (const std::string prefix : prefixes) {
    for (const std::string stem : stems_of(quantity)) {
      if (!has(prefix + stem)) continue;
      if (!label.name.empty()) {
        warnings.add(where, "has both " + label.name + " and " + prefix + stem +
                                "; the RMSE is against " + label.name);
        return label;
      }
      label.name = prefix + stem;
      label.quantity = stored_as(quantity, stem);
      // One calculation gives both energy and free energy, or both virial and stress.
      if (quantity != Quantity::force) break;
    }
  }
  return label;
}

std::optional<Quantity> quantity_of_label(std::string_view name) {
  static const std::map<std::string, Quantity, std::less<>> known = [] {
    std::map<std::string, Quantity, std::less<>> all;
    for (const std::string prefix : prefixes) {
      for (const Quantity label : {Quantity::energy, Quantity::force, Quantity::virial}) {
        for (const std::string stem : stems_of(label)) all[prefix + stem] = stored_as(label, stem);
      }
      for (const char* stem : {"atom_ener", "atomic_ener", "atom_energy"}) {
        all[prefix + stem] = Quantity::energy;
      }
    }
    return all;
  }();
  const auto found = known.find(name);
  return found == known.end() ? std::nullopt : std::optional(found->second);
}

void skip_label(const StoredLabel& label, const std::string& where, const std::string& fault,
                Warnings& warnings) {
  warnings.add(where, fault + "; such labels are left out of the RMSE", "label " + label.name);
}

void add_label(StoredLabel label, const Units& units, Frame& frame, Warnings& warnings) {
  std::vector<double>& v = label.values;
  const bool is_stress = label.quantity == Quantity::stress;
  if (v.empty() || (is_stress && !(volume_of(frame.cell) > 0))) return;
  const std::optional<double> factor = units.of_label(label.quantity);
  if (!factor) {
    return skip_label(label, frame.where, "the unit of " + label.name + " is unknown", warnings);
  }
  const double scale = is_stress ? -*factor * volume_of(frame.cell) : *factor;
  for (double& value : v) value *= scale;
  if (!std::all_of(v.begin(), v.end(), [](double value) { return std::isfinite(value); })) {
    return skip_label(label, frame.where, label.name + " holds what is not a finite number",
                      warnings);
  }
  if (label.quantity == Quantity::energy) {
    frame.labels.energy = v.front();
  } else if (label.quantity == Quantity::force) {
    frame.labels.forces = std::move(v);
  } else if (v.size() == 6) {
    frame.labels.virial = {v[0], v[5], v[4], v[5], v[1], v[3], v[4], v[3], v[2]};
  } else {
    frame.labels.virial = std::move(v);
  }
}

}  // namespace dptab::io::detail
