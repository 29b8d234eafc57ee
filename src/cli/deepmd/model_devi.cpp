// `dptab model-devi`: the table of `dp model-devi`.

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <numeric>
#include <set>

#include "cli/batches/run.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/deepmd/files.hpp"
#include "cli/output_file.hpp"

namespace dptab::cli {
namespace {

using detail::concat;
using potential::Results;

/// How the models' values of one quantity scatter about a centre, which is their mean or a label.
struct Scatter {
  /// `of` gives the first of a model's `count` values, and all are divided by `divisor`.
  template <class Values>
  Scatter(const std::vector<Results>& models, const Values& of, std::size_t count, double divisor,
          const std::optional<std::vector<double>>& label)
      : centre(label.value_or(std::vector<double>())), variance(count) {
    centre.resize(count);
    const auto members = static_cast<double>(models.size());
    for (std::size_t i = 0; i < count; ++i) {
      if (!label) {
        for (const Results& model : models) centre[i] += of(model)[i];
        centre[i] /= members;
      }
      for (const Results& model : models) {
        const double difference = (of(model)[i] - centre[i]) / divisor;
        variance[i] += difference * difference / members;
      }
      centre[i] /= divisor;
    }
  }

  /// Of the vector of `count` values from `first`.
  double deviation(std::size_t first, std::size_t count) const {
    return std::sqrt(std::accumulate(&variance[first], &variance[first] + count, 0.0));
  }
  /// What that vector's deviation is divided by: its magnitude plus `level`, or else 1.
  double scale(std::size_t first, std::size_t count, const std::optional<double>& level) const {
    const double* const values = &centre[first];
    return level ? std::sqrt(std::inner_product(values, values + count, values, 0.0)) + *level : 1;
  }

  std::vector<double> centre;
  std::vector<double> variance;
};

class DeviationTable {
 public:
  DeviationTable(const DeviationSettings& settings, TableFile& file)
      : settings_(settings), file_(file) {}

  void add(const InputFrame& frame, const std::vector<Results>& results) {
    if (frame.index == 0) add_heading(frame);
    std::vector<double> row(columns.size() + (settings_.atomic ? frame.atoms() : 0), NAN);
    if (!results.empty() && frame.atoms() > 0) fill(row, frame, results);
    const std::string step =
        std::to_string(static_cast<std::int64_t>(frame.index) * settings_.frequency);
    file_.add_text(std::string(12 - std::min<std::size_t>(step.size(), 12), ' ') + step);
    for (const double value : row) file_.add_number(value, 6, 19);
    file_.add_text("\n");
  }

 private:
  static constexpr std::array<const char*, 7> columns{
      "max_devi_v", "min_devi_v", "avg_devi_v", "max_devi_f", "min_devi_f", "avg_devi_f", "devi_e"};

  void add_heading(const io::Frame& frame) {
    std::string text = "# " + system_label(frame) + "\n# step      ";
    const auto add = [&](const char* name) { text += concat(std::left, std::setw(19), name); };
    for (const char* name : columns) add(name);
    if (settings_.atomic) add("atm_devi_f(N)");
    file_.add_text(text + "\n");
  }

  /// Empty without --real_error. As in `dp model-devi`, a label that is missing counts as zeros.
  std::optional<std::vector<double>> label(const io::Frame& frame, const char* name,
                                           const std::vector<double>& values) {
    if (!settings_.real_error) return std::nullopt;
    if (values.empty() && missing_.insert(name).second) {
      warn(concat(frame.where, ": has no ", name, " label, so --real_error measures the ", name,
                  " of such frames from zero"));
    }
    return values;
  }

  void fill(std::vector<double>& row, const io::Frame& frame, const std::vector<Results>& models) {
    const io::Labels& labels = frame.labels;
    const auto atoms = static_cast<double>(frame.atoms());
    const Scatter virial(
        models, [](const Results& each) { return each.virial.data(); }, 9, atoms,
        label(frame, "virial", labels.virial));
    const Scatter forces(
        models, [](const Results& each) { return each.forces.data(); }, 3 * frame.atoms(), 1,
        label(frame, "force", labels.forces));
    const Scatter energy(
        models, [](const Results& each) { return &each.energy; }, 1, atoms,
        label(frame, "energy",
              std::vector<double>(labels.energy ? 1 : 0, labels.energy.value_or(0))));

    const auto [least, most] = std::minmax_element(virial.variance.begin(), virial.variance.end());
    const double scale = virial.scale(0, 9, settings_.relative_v);
    row[0] = std::sqrt(*most) / scale;
    row[1] = std::sqrt(*least) / scale;
    row[2] = virial.deviation(0, 9) / 3 / scale;
    std::vector<double> each(frame.atoms());
    for (std::size_t atom = 0; atom < each.size(); ++atom) {
      each[atom] = forces.deviation(3 * atom, 3) / forces.scale(3 * atom, 3, settings_.relative);
    }
    row[5] = std::accumulate(each.begin(), each.end(), 0.0) / atoms;
    // With a level of 0, an atom without any force has 0 / 0.
    row[3] = std::isnan(row[5]) ? NAN : *std::max_element(each.begin(), each.end());
    row[4] = std::isnan(row[5]) ? NAN : *std::min_element(each.begin(), each.end());
    row[6] = energy.deviation(0, 1);
    if (settings_.atomic) std::copy(each.begin(), each.end(), row.begin() + columns.size());
  }

  const DeviationSettings& settings_;
  TableFile& file_;
  std::set<std::string> missing_;
};

}  // namespace

ExitCode compare_models(const DeviationSettings& settings) {
  std::vector<std::string> paths;
  for (const std::string& path : settings.models) paths.push_back(find_model(path, settings));
  const Models models(paths, settings);
  for (std::size_t i = 0; i < paths.size(); ++i)
    potential::require_energy(paths[i], *models.all()[i]);
  if (paths.size() == 1 && !settings.real_error) warn("one model alone has no deviation");
  FrameInput input({settings.system}, models.first().type_map, models.frame_options());
  std::vector<std::string> inputs = models.files();
  inputs.insert(inputs.end(), input.files().begin(), input.files().end());
  refuse_to_overwrite(settings.output, inputs);
  OutputFile<TableFile> output(settings.output);
  inputs.push_back(settings.output);
  Log log(settings, inputs);

  DeviationTable table(settings, output.writer());
  const RunSummary summary =
      run_frames(models, settings, input,
                 [&](const auto& frame, const auto& results) { table.add(frame, results); });
  // Like `dp model-devi`, we add to a table that exists, so even bad frames replace nothing.
  bool appends = false;
  without_signals([&, &rows = output.writer()] { appends = rows.append_to_target(); });
  log.print(summary.work());
  log.print(summary.wrote(settings.output + (appends ? " after its earlier rows" : "")));
  return summary.finish();
}

}  // namespace dptab::cli
