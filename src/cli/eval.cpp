#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iomanip>

#include "cli/batches/run.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/label_errors.hpp"
#include "cli/output_file.hpp"
#include "io/frames/frame_sink.hpp"
#include "util/text.hpp"

namespace dptab::cli {
namespace {

using detail::concat;
using potential::Property;
using potential::Results;

/// An output file has all frames, so only these are listed beside it.
constexpr std::size_t listed_with_output = 10;

std::string heading(Property property) {
  const char* const results =
      property == Property::energy   ? "     energy (eV)  largest force (eV/Å)"
      : property == Property::dipole ? "      dipole x             y             z"
                                     : "  polarizability xx                 yy                 zz";
  return concat(results, "      atoms  pbc  frame");
}

std::string row(const io::Frame& frame, const Results& results) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(6);
  if (results.tensor.empty()) {
    double largest = 0;
    for (std::size_t i = 0; i < results.forces.size(); i += 3) {
      const double* const force = &results.forces[i];
      largest = std::max(largest, std::hypot(force[0], force[1], force[2]));
    }
    text << std::setw(16) << results.energy << "  " << std::setw(20) << largest;
  } else {
    const bool is_matrix = results.tensor.size() == 9;
    for (std::size_t i = 0; i < results.tensor.size(); i += is_matrix ? 4 : 1) {
      text << ' ' << std::setw(is_matrix ? 18 : 13) << results.tensor[i];
    }
  }
  text << "  " << std::setw(9) << frame.atoms() << "  ";
  for (const bool periodic : frame.cell.periodic) text << (periodic ? 'T' : 'F');
  text << "  " << frame.name;
  return text.str();
}

bool writes_xyz(const EvalSettings& settings) {
  const std::string suffix = std::filesystem::path(settings.output).extension().string();
  return settings.format == io::FrameFormat::by_suffix &&
         detail::lower_case(suffix).find("xyz") != std::string::npos;
}

}  // namespace

ExitCode evaluate_frames(const EvalSettings& settings) {
  const Models models({settings.model}, settings);
  const potential::Model& model = models.first();
  if (settings.atom_virial) potential::require_energy("--atom-virial: " + settings.model, model);
  LabelErrors errors(model, false);
  io::FrameOptions options = models.frame_options();
  options.all_extras = writes_xyz(settings);
  if (model.property() != Property::energy) options.extras = errors.extras();
  FrameInput input({settings.frames}, model.type_map, options);
  std::optional<OutputFile<io::FrameWriter>> output;
  if (!settings.output.empty()) {
    refuse_to_overwrite(settings.output, input.files());
    refuse_to_overwrite(settings.output, models.files());
    output.emplace(settings.output, model.type_map, settings.format);
  }

  std::size_t frames = 0;
  const auto handle = [&](const io::Frame& frame, const std::vector<Results>& results) {
    if (results.empty()) {
      if (output) output->writer().skip();
      return;
    }
    if (frames == 0) print_line(heading(model.property()));
    if (frames++ < listed_with_output || !output) print_line(row(frame, results.front()));
    errors.add(frame, results.front());
    if (output) output->writer().write(frame, results.front());
  };
  const auto fit_to_output = [&](io::Frame& frame) {
    if (settings.format != io::FrameFormat::by_suffix) {
      frame.fault = io::detail::why_not_stackable(frame);
    } else if (!options.all_extras) {
      // HDF5 with a group for each frame holds only what was evaluated.
      if (!models.takes_fparam()) frame.fparam.clear();
      if (!models.takes_aparam()) frame.aparam.clear();
    }
  };
  const RunSummary summary = run_frames(models, settings, input, handle, fit_to_output);
  const std::string written = output ? output->commit(summary.is_complete()) : "";

  if (output && frames > listed_with_output) {
    print_line(concat("and ", frames - listed_with_output, " more"));
  }
  print_line("");
  for (const std::string& line : errors.brief_report()) print_line(line);
  print_line(summary.work());
  if (output) print_line(summary.wrote(written));
  return summary.finish();
}

}  // namespace dptab::cli
