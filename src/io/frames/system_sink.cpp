// Stacks frames of one composition into dpdata's systems, with the results as their labels.

#include <map>
#include <tuple>
#include <utility>

#include "io/frames/array_group.hpp"
#include "io/frames/frame_sink.hpp"
#include "io/frames/system_store.hpp"
#include "io/text.hpp"

namespace dptab::io::detail {
namespace {

using dptab::detail::concat;
using potential::Results;

/// Sorts alike as text and by its numbers, also beyond three digits.
std::string set_name(std::size_t index) {
  const std::string digits = numbered_name(index).substr(std::string_view("/frame_").size());
  return index < 1000 ? "set." + digits.substr(3) : "set.999." + digits;
}

/// The atoms that are not padding, by type and then in their own order.
std::vector<std::size_t> sorted_atoms(const std::vector<std::int32_t>& types) {
  std::vector<std::size_t> atoms;
  for (std::size_t atom = 0; atom < types.size(); ++atom) {
    if (types[atom] != potential::no_type) atoms.push_back(atom);
  }
  std::stable_sort(atoms.begin(), atoms.end(),
                   [&](std::size_t a, std::size_t b) { return types[a] < types[b]; });
  return atoms;
}

class SystemSink : public FrameSink {
 public:
  SystemSink(std::unique_ptr<SystemStore> store, std::vector<std::string> type_map)
      : store_(std::move(store)), type_map_(std::move(type_map)) {}

  void write(const std::string& name, std::size_t index, const Frame& frame,
             const Results& results) override {
    if (const std::string why = why_not_stackable(frame); !why.empty()) throw Error(why);
    const std::vector<std::size_t> atoms = sorted_atoms(frame.types);
    System& system = system_of(name, frame, results, atoms);
    const auto per_frame = [&](const char* array, const auto& values) {
      if (values.empty()) return;
      std::vector<double>& stack = system.arrays[array];
      stack.insert(stack.end(), values.begin(), values.end());
      waiting_values_ += values.size();
    };
    const auto per_atom = [&](const char* array, const std::vector<double>& values) {
      const std::size_t width = values.size() / frame.atoms();
      std::vector<double> rows(atoms.size() * width);
      for (std::size_t i = 0; i < atoms.size(); ++i) {
        std::copy_n(values.data() + atoms[i] * width, width,
                    rows.data() + system.places[i] * width);
      }
      per_frame(array, rows);
    };
    per_frame("input_frame", std::array{static_cast<double>(index)});
    per_atom("coord", frame.positions);
    if (frame.cell.periodic[0]) per_frame("box", frame.cell.vectors);
    per_frame("fparam", frame.fparam);
    per_atom("aparam", frame.aparam);
    if (results.tensor.empty()) {
      per_frame("energy", std::array{results.energy});
      per_frame("virial", results.virial);
      per_atom("force", results.forces);
      per_atom("atom_ener", results.atom_energy);
      per_atom("atom_virial", results.atom_virial);
    } else {
      const bool is_dipole = results.tensor.size() == 3;
      per_frame(is_dipole ? "dipole" : "polarizability", results.tensor);
      per_atom(is_dipole ? "atomic_dipole" : "atomic_polarizability", results.atom_tensor);
    }
    if (system.waiting_frames++ == 0) waiting_.push_back(&system);
    constexpr std::size_t most_waiting = 1 << 21;
    if (waiting_values_ > most_waiting) write_sets();
  }

  void commit(const std::string& instead) override {
    write_sets();
    store_->commit(names_.size() == 1 ? *names_.begin() : "", instead);
  }
  const std::string& temporary_path() const override { return store_->temporary_path(); }

 private:
  struct System {
    std::string name;
    /// The row of each of a frame's `sorted_atoms`. The system's first frame keeps its order.
    std::vector<std::size_t> places;
    std::size_t sets = 0;
    std::int64_t waiting_frames = 0;
    std::map<std::string, std::vector<double>> arrays;
  };

  /// Such as "O64H128", as dpdata names the members of its MultiSystems.
  std::string formula(const std::vector<std::int32_t>& types,
                      const std::vector<std::size_t>& sorted) const {
    std::string text;
    for (std::size_t first = 0, end = 0; first < sorted.size(); first = end) {
      const std::int32_t type = types[sorted[first]];
      while (end < sorted.size() && types[sorted[end]] == type) ++end;
      text += type_map_[type] + std::to_string(end - first);
    }
    return text;
  }

  /// The path of the input's system as one word, or else the formula, or else both.
  std::string free_name(const std::string& origin, const std::string& formula) {
    const auto word = [](const std::string& text) {
      // DeePMD-kit reads "#" as the start of a group, and "set." as that of a set.
      const std::string name = joined(split(text, "/#"), "_").substr(0, 200);
      return name.empty() || name.front() == '.' || name.rfind("set.", 0) == 0 ? "_" + name : name;
    };
    if (origin != "/" && names_.insert(word(origin)).second) return word(origin);
    const std::string stem = word(origin + "/" + formula);
    std::string name = stem;
    for (int twin = 2; !names_.insert(name).second; ++twin) name = concat(stem, '.', twin);
    return name;
  }

  System& system_of(const std::string& name, const Frame& frame, const Results& results,
                    const std::vector<std::size_t>& sorted) {
    const bool is_cluster = !frame.cell.periodic[0];
    const std::vector<std::size_t> widths{is_cluster, frame.fparam.size(),
                                          frame.aparam.size() / frame.atoms(),
                                          results.atom_virial.empty(), results.tensor.size()};
    const std::string origin = parent_of(name);
    const std::string composition = formula(frame.types, sorted);
    System& system = systems_[{origin, composition, widths}];
    if (!system.name.empty()) return system;

    system.name = free_name(origin, composition);
    std::vector<std::size_t> rows(frame.atoms());
    std::vector<std::int64_t> types;
    for (std::size_t atom = 0; atom < frame.atoms(); ++atom) {
      rows[atom] = types.size();
      if (frame.types[atom] != potential::no_type) types.push_back(frame.types[atom]);
    }
    for (const std::size_t atom : sorted) system.places.push_back(rows[atom]);
    store_->add_system(system.name, types, type_map_, is_cluster);
    return system;
  }

  void write_sets() {
    for (System* system : std::exchange(waiting_, {})) {
      const std::string set = system->name + "/" + set_name(system->sets++) + "/";
      const std::int64_t frames = std::exchange(system->waiting_frames, 0);
      for (auto& [name, values] : std::exchange(system->arrays, {})) {
        Extents shape{frames, static_cast<std::int64_t>(values.size()) / frames};
        if (name == "energy" || name == "input_frame") shape.pop_back();
        store_->add_array(set + name + ".npy", {shape, std::move(values)});
      }
    }
    waiting_values_ = 0;
  }

  std::unique_ptr<SystemStore> store_;
  std::vector<std::string> type_map_;
  std::map<std::tuple<std::string, std::string, std::vector<std::size_t>>, System> systems_;
  std::set<std::string> names_;
  std::vector<System*> waiting_;  ///< those with frames that are not yet written
  std::size_t waiting_values_ = 0;
};

}  // namespace

std::string why_not_stackable(const Frame& frame) {
  const std::array<bool, 3>& periodic = frame.cell.periodic;
  const bool is_empty = std::all_of(frame.types.begin(), frame.types.end(),
                                    [](std::int32_t type) { return type == potential::no_type; });
  if (!is_empty && periodic[0] == periodic[1] && periodic[0] == periodic[2]) return "";
  return concat(frame.where, ": dpdata's layouts cannot hold a frame ",
                is_empty ? "without atoms" : "that is periodic along only some vectors",
                "; write .xyz or .h5");
}

std::unique_ptr<FrameSink> open_system_sink(const std::string& path,
                                            const std::vector<std::string>& type_map,
                                            FrameFormat format) {
  const bool in_folder = format == FrameFormat::deepmd_npy;
  return std::make_unique<SystemSink>(in_folder ? open_folder_store(path) : open_hdf5_store(path),
                                      type_map);
}

}  // namespace dptab::io::detail
