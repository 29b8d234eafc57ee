#include "cli/label_errors.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <utility>

#include "cli/console.hpp"
#include "io/frames/frame_source.hpp"
#include "util/text.hpp"

namespace dptab::cli {
namespace {

using detail::concat;
using potential::Property;

/// DeePMD-kit's label for how much each atom's force counts.
constexpr const char* weights_label = "atom_pref";

/// The first of these extras that has one of two sizes and only finite numbers.
std::vector<double> numbers_named(const io::Frame& frame, const std::vector<std::string>& names,
                                  std::size_t size, std::size_t other_size) {
  for (const std::string& name : names) {
    for (const io::Extra& extra : frame.extras) {
      if (detail::lower_case(extra.name) != name) continue;
      std::vector<double> values = extra.numbers();
      const auto is_finite = [](double value) { return std::isfinite(value); };
      if ((values.size() == size || values.size() == other_size) &&
          std::all_of(values.begin(), values.end(), is_finite)) {
        return values;
      }
    }
  }
  return {};
}

}  // namespace

double periodic_volume(const potential::Cell& cell) {
  return cell.periodic == std::array<bool, 3>{} ? 0 : io::detail::volume_of(cell);
}

LabelErrors::LabelErrors(const potential::Model& model, bool atomic)
    : property_(model.property()), atomic_(atomic), selected_types_(model.selected_types()) {
  const std::string name = name_of(property_);
  // Our own names come first, as our output also keeps the input's. DeePMD-kit's come last.
  if (property_ == Property::energy) {
    if (atomic) names_ = {"energies", "atom_energy", "atomic_ener", "atom_ener"};
  } else if (atomic) {
    names_ = {"atom_tensor", "atom_" + name, "atomic_" + name};
  } else {
    names_ = {"tensor", name};
  }
  if (!names_.empty()) further_name_ = names_.back();
  for (const std::string& plain : std::vector(names_)) names_.push_back("ref_" + plain);
}

std::vector<std::string> LabelErrors::extras() const {
  std::vector<std::string> names = names_;
  names.emplace_back(weights_label);
  return names;
}

bool LabelErrors::is_selected(std::int32_t type) const {
  return std::binary_search(selected_types_.begin(), selected_types_.end(), type);
}

Compared LabelErrors::further(const io::Frame& frame, const potential::Results& results) const {
  if (names_.empty()) return {};
  if (property_ == Property::energy || !atomic_) {
    const std::vector<double>& ours = atomic_ ? results.atom_energy : results.tensor;
    return {numbers_named(frame, names_, ours.size(), ours.size()), ours};
  }
  const std::size_t width = results.tensor.size();
  const auto of_selected = [&](const std::vector<double>& all) {
    std::vector<double> rows;
    for (std::size_t atom = 0; atom < frame.atoms(); ++atom) {
      const double* const row = &all[atom * width];
      if (is_selected(frame.types[atom])) rows.insert(rows.end(), row, row + width);
    }
    return rows;
  };
  // A label may have a row for every atom, or for the selected ones alone.
  Compared pair{{}, of_selected(results.atom_tensor)};
  pair.label = numbers_named(frame, names_, pair.result.size(), results.atom_tensor.size());
  if (pair.label.size() > pair.result.size()) pair.label = of_selected(pair.label);
  return pair;
}

void LabelErrors::compare(Kind kind, const double* results, const std::vector<double>& labels,
                          double divisor, const std::vector<double>& atom_weights) {
  if (labels.empty() || divisor == 0) return;
  Sum& sum = sums_[kind];
  ++sum.frames;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const double difference = (results[i] - labels[i]) / divisor;
    const double weight = atom_weights.empty() ? 1 : atom_weights[i / 3];
    sum.magnitudes += weight * std::abs(difference);
    sum.squares += weight * difference * difference;
    sum.weight += weight;
  }
}

void LabelErrors::add(const io::Frame& frame, const potential::Results& results) {
  if (frame.atoms() == 0) return;
  const Compared pair = further(frame, results);
  if (property_ != Property::energy) {
    compare(tensor, pair.result.data(), pair.label);
    if (atomic_) return;
    const auto selected = static_cast<double>(std::count_if(
        frame.types.begin(), frame.types.end(), [&](int type) { return is_selected(type); }));
    compare(tensor_per_root, pair.result.data(), pair.label, std::sqrt(selected));
    compare(tensor_per_atom, pair.result.data(), pair.label, selected);
    return;
  }
  const io::Labels& labels = frame.labels;
  const auto atoms = static_cast<double>(frame.atoms());
  if (labels.energy) {
    compare(energy, &results.energy, {*labels.energy});
    compare(energy_per_atom, &results.energy, {*labels.energy}, atoms);
  }
  compare(atom_energy, pair.result.data(), pair.label);
  compare(force, results.forces.data(), labels.forces);
  const auto weights = numbers_named(frame, {weights_label}, frame.atoms(), frame.atoms());
  if (!weights.empty()) compare(weighted_force, results.forces.data(), labels.forces, 1, weights);
  if (frame.cell.periodic == std::array<bool, 3>{}) return;
  compare(virial, results.virial.data(), labels.virial);
  compare(virial_per_atom, results.virial.data(), labels.virial, atoms);
  compare(stress, results.virial.data(), labels.virial, periodic_volume(frame.cell));
}

void LabelErrors::take(LabelErrors& system) {
  for (int kind = 0; kind < kinds; ++kind) {
    const Sum more = std::exchange(system.sums_[kind], {});
    if (kind == atom_energy || kind == tensor_per_root || kind == tensor_per_atom) continue;
    Sum& sum = sums_[kind];
    sum = {sum.magnitudes + more.magnitudes, sum.squares + more.squares, sum.weight + more.weight,
           sum.frames + more.frames};
  }
}

std::string LabelErrors::line(Kind kind, bool is_rmse) const {
  // The names are those of `dp test`, which people's scripts search for.
  struct Name {
    const char* start;
    const char* end;
    const char* unit;
  };
  static constexpr std::array<Name, kinds> names{{{"Energy ", "", " eV"},
                                                  {"Energy ", "/Natoms", " eV"},
                                                  {"Force  ", "", " eV/Å"},
                                                  {"Force weighted ", "", " eV/Å"},
                                                  {"Virial ", "", " eV"},
                                                  {"Virial ", "/Natoms", " eV"},
                                                  {"Stress ", "", " eV/Å³"},
                                                  {"Atomic ener ", "", " eV"},
                                                  {"", "", ""},
                                                  {"", "/sqrtN", ""},
                                                  {"", "/N", ""}}};
  const Name& name = names[kind];
  const std::string measure = concat(is_rmse ? "RMSE" : "MAE", name.end);
  const char* const of_tensor = property_ == Property::dipole ? "Dipole  " : "Polarizability  ";
  const Sum& sum = sums_[kind];
  const double mean = sum.weight > 0 ? (is_rmse ? sum.squares : sum.magnitudes) / sum.weight : 0;
  return concat(kind < tensor ? "" : of_tensor, std::left, std::setw(kind < tensor ? 19 : 11),
                name.start + measure, ": ", std::scientific, std::setprecision(6),
                is_rmse ? std::sqrt(mean) : mean, name.unit);
}

std::vector<std::string> LabelErrors::report() const {
  std::vector<std::string> lines;
  for (int kind = 0; kind < kinds; ++kind) {
    if (sums_[kind].frames == 0) continue;
    if (kind < tensor) lines.push_back(line(static_cast<Kind>(kind), false));
    lines.push_back(line(static_cast<Kind>(kind), true));
  }
  return lines;
}

std::vector<std::string> LabelErrors::brief_report() const {
  std::vector<std::string> lines;
  for (const Kind kind : {energy, energy_per_atom, force, virial, virial_per_atom, tensor}) {
    if (const std::size_t frames = sums_[kind].frames; frames > 0) {
      lines.push_back(line(kind, true) + " (" + counted(frames, "labelled frame") + ")");
    }
  }
  return lines;
}

}  // namespace dptab::cli
