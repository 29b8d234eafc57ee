// `dptab test`: the report and the detail files of `dp test`.

#include <map>

#include "cli/batches/run.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/deepmd/files.hpp"
#include "cli/label_errors.hpp"
#include "cli/output_file.hpp"
#include "util/text.hpp"

namespace dptab::cli {
namespace {

using detail::concat;
using potential::Results;

/// Such as "data_fx data_fy data_fz pred_fx pred_fy pred_fz", numbered from 1 if `atoms` > 0.
std::string column_names(const char* letter, std::size_t components, std::size_t atoms = 0) {
  std::vector<std::string> names;
  for (const char* side : {"data_", "pred_"}) {
    for (std::size_t i = 0; i < std::max<std::size_t>(atoms, 1) * components; ++i) {
      std::string& name = names.emplace_back(concat(side, letter));
      if (components == 9) name += "xyz"[i / 3 % 3];
      if (components > 1) name += "xyz"[i % 3];
      if (atoms > 0) name += std::to_string(i / components + 1);
    }
  }
  return detail::joined(names, " ");
}

/// The files of -d, with each label beside its result.
class DetailFiles {
 public:
  /// As in Python's paths, a slash at the end does not count.
  explicit DetailFiles(const std::string& prefix)
      : prefix_(prefix.substr(0, prefix.find_last_not_of('/') + 1)) {}

  void add_energy(const io::Frame& frame, const Results& results) {
    const io::Labels& labels = frame.labels;
    const auto atoms = static_cast<double>(frame.atoms());
    const auto table = [&](const char* suffix, const char* letter, std::size_t components,
                           const char* unit = "") -> TableFile& {
      return open(suffix, [&] {
        return concat(system_label(frame), unit, ": ", column_names(letter, components));
      });
    };
    const double* const energy = labels.energy ? &*labels.energy : nullptr;
    add_row(table(".e.out", "e", 1), energy, &results.energy, 1);
    add_row(table(".e_peratom.out", "e", 1), energy, &results.energy, 1, atoms);
    TableFile& forces = table(".f.out", "f", 3);
    for (std::size_t i = 0; i < results.forces.size(); i += 3) {
      add_row(forces, labels.forces.empty() ? nullptr : &labels.forces[i], &results.forces[i], 3);
    }
    const double* const virial = labels.virial.empty() ? nullptr : labels.virial.data();
    add_row(table(".v.out", "v", 9), virial, results.virial.data(), 9);
    add_row(table(".v_peratom.out", "v", 9), virial, results.virial.data(), 9, atoms);
    if (const double volume = periodic_volume(frame.cell); virial != nullptr && volume > 0) {
      add_row(table(".s.out", "s", 9, " (eV/Å³)"), virial, results.virial.data(), 9, -volume);
    }
  }

  /// Each system has a file of its own, as the number of columns may differ.
  void add_tensor(std::size_t system, const Compared& pair, std::size_t components, bool atomic) {
    if (pair.result.empty()) return;
    TableFile& file = open(system == 0 ? ".out" : concat(".out.", system), [&] {
      if (last_ != nullptr) last_->finish();
      return column_names(components == 9 ? "p" : "", components,
                          atomic ? pair.result.size() / components : 0);
    });
    last_ = &file;
    add_row(file, pair.label.data(), pair.result.data(), pair.result.size());
  }

  /// Returns the names of the files, for a message.
  std::string commit(bool is_complete, const std::vector<std::string>& inputs) {
    for (auto& [suffix, file] : files_) {
      refuse_to_overwrite(file.path(), inputs);
      file.writer().finish();
    }
    std::vector<std::string> names;
    for (auto& [suffix, file] : files_) names.push_back(file.commit(is_complete));
    constexpr std::size_t listed = 6;
    if (names.size() > listed) names = {names.front(), concat("and ", names.size() - 1, " more")};
    return names.empty() ? "no detail file" : detail::joined(names);
  }

 private:
  template <class Heading>
  TableFile& open(const std::string& suffix, const Heading& heading) {
    if (const auto known = files_.find(suffix); known != files_.end())
      return known->second.writer();
    const std::string path = std::filesystem::path(prefix_).replace_extension(suffix).string();
    TableFile& file = files_.try_emplace(suffix, path).first->second.writer();
    file.add_text("# " + heading() + "\n");
    return file;
  }

  /// As in `dp test`, a label that is missing is written as zeros.
  static void add_row(TableFile& file, const double* labels, const double* results,
                      std::size_t count, double divisor = 1) {
    for (std::size_t i = 0; i < 2 * count; ++i) {
      const double value = i >= count ? results[i - count] : labels == nullptr ? 0 : labels[i];
      file.add_number(value / divisor, 18);
      file.add_text(i + 1 < 2 * count ? " " : "\n");
    }
  }

  std::string prefix_;
  std::map<std::string, OutputFile<TableFile>> files_;
  TableFile* last_ = nullptr;
};

class Tester {
 public:
  Tester(const TestSettings& settings, const potential::Model& model, Log& log)
      : settings_(settings), log_(log), system_(model, settings.atomic), all_(system_) {
    if (!settings.detail_prefix.empty()) details.emplace(settings.detail_prefix);
  }

  void add(const InputFrame& frame, const std::vector<Results>& results) {
    if (frame.index == 0) {
      end_system();
      label_ = system_label(frame);
      ++systems_;
    }
    if (results.empty()) return;
    const Results& ours = results.front();
    const Compared pair = system_.further(frame, ours);
    if (pair.label.size() != pair.result.size()) {
      throw Error(concat(frame.where, ": lacks the label ", system_.further_name(), " with ",
                         counted(pair.result.size(), "finite number")));
    }
    ++frames_;
    system_.add(frame, ours);
    if (!details) return;
    if (ours.tensor.empty()) return details->add_energy(frame, ours);
    details->add_tensor(systems_ - 1, pair, ours.tensor.size(), settings_.atomic);
  }

  void end() {
    end_system();
    log_.print("# ----------weighted average of errors----------- ");
    log_.print(concat("# number of systems : ", systems_));
    print(all_);
    if (all_.report().empty()) warn("no frame has a label to compare with");
  }

  std::optional<DetailFiles> details;

 private:
  void print(const LabelErrors& errors) {
    for (const std::string& line : errors.report()) log_.print(line);
    log_.print("# ----------------------------------------------- ");
  }

  void end_system() {
    if (frames_ == 0) return;
    log_.print("# ---------------output of dp test--------------- ");
    log_.print("# testing system : " + label_);
    log_.print(concat("# number of test data : ", std::exchange(frames_, 0), ' '));
    print(system_);
    all_.take(system_);
  }

  const TestSettings& settings_;
  Log& log_;
  LabelErrors system_, all_;
  std::string label_;
  std::size_t systems_ = 0;
  std::size_t frames_ = 0;  ///< of the current system
};

}  // namespace

ExitCode test_model(const TestSettings& settings) {
  const SystemList systems = list_systems(settings);
  const Models models({find_model(settings.model, settings)}, settings);
  io::FrameOptions options = models.frame_options();
  options.extras = LabelErrors(models.first(), settings.atomic).extras();
  options.inner_systems = systems.inner_systems;
  Selection selection{settings.frames_per_system};
  if (settings.shuffle) {
    selection.shuffle_seed =
        static_cast<std::uint32_t>(settings.seed.value_or(std::random_device()()));
  }
  FrameInput input(systems.paths, models.first().type_map, options, selection);
  const auto inputs = [&] {
    std::vector<std::string> files = models.files();
    files.insert(files.end(), input.files().begin(), input.files().end());
    files.insert(files.end(), systems.paths.begin(), systems.paths.end());
    files.push_back(settings.datafile + settings.train_data + settings.valid_data);
    return files;
  };

  Log log(settings, inputs());
  Tester tester(settings, models.first(), log);
  const RunSummary summary =
      run_frames(models, settings, input,
                 [&](const auto& frame, const auto& results) { tester.add(frame, results); });
  tester.end();
  log.print(summary.work());
  if (tester.details) {
    log.print(summary.wrote(tester.details->commit(summary.is_complete(), inputs())));
  }
  return summary.finish();
}

}  // namespace dptab::cli
