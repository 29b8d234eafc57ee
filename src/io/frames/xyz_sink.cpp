// Writes extended XYZ: the results under ASE's names, and beside them all that the input held.

#include <algorithm>
#include <iterator>
#include <map>

#include "io/cases/case_format.hpp"
#include "io/frames/extras.hpp"
#include "io/frames/frame_sink.hpp"
#include "io/frames/units.hpp"
#include "io/text.hpp"
#include "util/replacement.hpp"

namespace dptab::io::detail {
namespace {

using dptab::detail::concat;
using potential::Results;

/// The names that a reader would take for the structure or for our results.
bool is_reserved(const std::string& lower_name) {
  static const std::set<std::string> names{
      "aparam",  "atom_tensor", "atom_virial", "energies", "energy", "force",     "forces",
      "fparam",  "free_energy", "lattice",     "pbc",      "pos",    "positions", "properties",
      "species", "stress",      "stresses",    "tensor",   "virial", "virials"};
  return names.count(lower_name) > 0;
}

/// Whether a key states units that no longer hold, now that everything is in eV and Å.
bool states_foreign_unit(const Extra& key, const std::string& lower_name) {
  if (!Units::is_key(lower_name) || key.columns > 0 || key.words.empty()) return false;
  Units units;
  try {
    units.state("", lower_name, joined(split(key.words.front(), "\"'"), " "));
  } catch (const Error&) {
    return true;
  }
  return units.are_foreign();
}

/// Whether the extra holds parameters that are written as the frame's own.
bool repeats_parameters(const Extra& extra, const std::string& lower_name, const Frame& frame) {
  return (lower_name == "fparam" && extra.numbers() == frame.fparam) ||
         (lower_name == "aparam" && extra.numbers() == frame.aparam);
}

/// The input's keys and columns, each with the name that it gets in the output.
class KeptExtras {
 public:
  explicit KeptExtras(const Frame& frame) {
    for (const Extra& extra : frame.extras) names_.insert(lower_case(extra.name));
    const auto lacks = [&](const std::string& name) {
      return names_.count(name) + names_.count("ref_" + name) == 0;
    };
    const Labels& labels = frame.labels;
    if ((labels.energy && lacks("energy")) || (!labels.forces.empty() && lacks("forces")) ||
        (!labels.virial.empty() && (lacks("virial") || lacks("stress")))) {
      for (Extra& label : labels_as_extras(frame)) {
        if (lacks(label.name)) labels_.push_back(std::move(label));
      }
    }
    // One prefix serves all, so that an earlier run's results never pass for missing labels.
    std::vector<std::string> reserved;
    std::copy_if(names_.begin(), names_.end(), std::back_inserter(reserved), is_reserved);
    const auto clashes = [&](const std::string& name) {
      return has(lower_case(prefix(round_)) + name);
    };
    while (std::any_of(reserved.begin(), reserved.end(), clashes)) ++round_;
    for (const Extra& label : labels_) add(label, frame);
    for (const Extra& extra : frame.extras) add(extra, frame);
  }

  bool has(const std::string& lower_name) const { return names_.count(lower_name) > 0; }

  std::vector<std::pair<std::string, const Extra*>> keys, columns;

 private:
  void add(const Extra& extra, const Frame& frame) {
    std::string name = extra.name;
    const std::string lower = lower_case(name);
    if (repeats_parameters(extra, lower, frame)) return;
    if (states_foreign_unit(extra, lower)) name = "input_" + name + "_text";
    if (extra.columns > 0) {
      if (extra.words.size() != extra.columns * frame.atoms()) {
        throw Error(concat(frame.where, ": ", name, " must hold ", extra.columns,
                           " values for each of ", frame.atoms(), " atoms"));
      }
      for (char& letter : name) {
        if (letter == ':' || !is_plain_word({&letter, 1})) letter = '_';
      }
    }
    // Of two columns with one name, ASE can read neither.
    const bool is_twin = extra.columns > 0 && !column_names_.insert(name).second;
    if (is_reserved(lower) || is_twin) name = free_name(name);
    (extra.columns > 0 ? columns : keys).emplace_back(std::move(name), &extra);
  }

  static std::string prefix(int round) { return round == 1 ? "REF_" : concat("REF", round, '_'); }

  std::string free_name(const std::string& name) {
    for (int& tries = tries_[lower_case(name)];;) {
      std::string candidate = prefix(round_ + tries++) + name;
      if (names_.insert(lower_case(candidate)).second) return candidate;
    }
  }

  std::vector<Extra> labels_;
  std::set<std::string> names_;  ///< in lower case
  std::set<std::string> column_names_;
  std::map<std::string, int> tries_;
  int round_ = 1;  ///< the first whose prefix is free for every reserved name
};

class XyzSink : public FrameSink {
 public:
  XyzSink(const std::string& path, std::vector<std::string> type_map)
      : file_(path), type_map_(std::move(type_map)) {}

  void write(const std::string& name, std::size_t /*index*/, const Frame& frame,
             const Results& results) override {
    const std::size_t atoms = frame.atoms();
    const KeptExtras kept(frame);
    const auto absent = std::count(frame.types.begin(), frame.types.end(), potential::no_type);
    text_.append(std::to_string(atoms - absent)).append("\nProperties=species:S:1");
    std::vector<std::pair<const double*, std::size_t>> ours;
    const auto add = [&](const char* column, const std::vector<double>& values, std::size_t width) {
      if (width == 0) return;
      ours.emplace_back(values.data(), width);
      declare(column, 'R', width);
    };
    const bool has_energy = results.tensor.empty();
    add("pos", frame.positions, 3);
    add("forces", results.forces, has_energy ? 3 : 0);
    add("energies", results.atom_energy, has_energy ? 1 : 0);
    add("atom_virial", results.atom_virial, results.atom_virial.empty() ? 0 : 9);
    add("atom_tensor", results.atom_tensor, results.tensor.size());
    add("aparam", frame.aparam, atoms == 0 ? 0 : frame.aparam.size() / atoms);
    for (const auto& [column, extra] : kept.columns) declare(column, extra->type, extra->columns);
    put_keys(name, frame, results, kept);

    for (std::size_t atom = 0; atom < atoms; ++atom) {
      if (frame.types[atom] == potential::no_type) continue;
      text_ += type_map_[frame.types[atom]];
      for (const auto& [values, width] : ours) {
        for (std::size_t i = 0; i < width; ++i)
          append_number(text_ += ' ', values[atom * width + i]);
      }
      for (const auto& [column, extra] : kept.columns) {
        for (std::size_t i = 0; i < extra->columns; ++i) {
          (text_ += ' ') += extra->words[atom * extra->columns + i];
        }
      }
      text_ += '\n';
      flush_beyond(1 << 16);
    }
    flush_beyond(1 << 16);
  }

  void commit(const std::string& instead) override {
    flush_beyond(0);
    file_.put_in_place(instead);
  }
  const std::string& temporary_path() const override { return file_.temporary(); }

 private:
  void flush_beyond(std::size_t bytes) {
    if (text_.size() <= bytes) return;
    file_.append(text_);
    text_.clear();
  }

  void declare(const std::string& column, char type, std::size_t width) {
    text_ += ':' + column + ':' + type + ':' + std::to_string(width);
  }

  void put(const std::string& name, const Extra& key) {
    text_.append(" ").append(is_plain_word(name) ? name : in_quotes(name));
    if (!key.words.empty()) text_.append("=").append(key.words.front());
  }

  void put(const char* name, const std::vector<double>& values) {
    Extra key;
    set_numbers(key, values);
    put(name, key);
  }

  void put_keys(const std::string& name, const Frame& frame, const Results& results,
                const KeptExtras& kept) {
    const potential::Cell& cell = frame.cell;
    if (cell.periodic != std::array<bool, 3>{} || cell.vectors != std::array<double, 9>{}) {
      put("Lattice", std::vector<double>(cell.vectors.begin(), cell.vectors.end()));
    }
    if (results.tensor.empty()) {
      put("energy", std::vector<double>{results.energy});
      put("virial", virial_key(results.virial.data()));
      if (const auto stress = stress_key(results.virial.data(), cell)) put("stress", *stress);
    } else {
      put("tensor", results.tensor);
    }
    if (!frame.fparam.empty()) put("fparam", frame.fparam);
    if (!kept.has("name")) put("name", text_key("", name.substr(1)));
    text_.append(" ").append(format_attribute).append("=").append(std::to_string(frames_version));
    // A value in quotes comes last, so that no free word of the input's continues it.
    const auto flag = [&](int axis) { return cell.periodic[axis] ? "T" : "F"; };
    text_.append(" pbc=\"").append(flag(0)).append(" ").append(flag(1)).append(" ").append(flag(2));
    text_ += '"';
    for (const auto& [key, extra] : kept.keys) put(key, *extra);
    text_ += '\n';
  }

  dptab::detail::Replacement file_;
  std::vector<std::string> type_map_;
  std::string text_;
};

}  // namespace

std::unique_ptr<FrameSink> open_xyz_sink(const std::string& path,
                                         const std::vector<std::string>& type_map) {
  return std::make_unique<XyzSink>(path, type_map);
}

}  // namespace dptab::io::detail
