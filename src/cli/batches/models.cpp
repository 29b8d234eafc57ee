#include "cli/batches/models.hpp"

#include <algorithm>
#include <cmath>
#include <dptab/io/file.hpp>

#include "cli/console.hpp"

namespace dptab::cli {
namespace {

using detail::concat;

/// A model that names its elements keeps them; --type-map then speaks of the frames alone.
potential::Model load_model(const std::string& path, const io::ModelOptions& reading) {
  potential::Model model = io::read_model(path, {{}, reading.head});
  // A model may also name only its first types.
  const bool lacks_names =
      !model.has_type_names || model.type_map.back() == concat("Type_", model.types() - 1);
  if (lacks_names && !reading.type_map.empty()) model = io::read_model(path, reading);
  for (const std::string& text : model.notes) note(concat(path, ": ", text));
  return model;
}

void check_option(const char* name, const std::vector<double>& values, std::size_t count) {
  if (!values.empty() && values.size() != count) {
    throw Error(concat("--", name, " has ", counted(values.size(), "value"),
                       ", but the model takes ", count));
  }
}

}  // namespace

Models::Models(const std::vector<std::string>& paths, const ModelSettings& settings)
    : settings_(settings), paths_(paths) {
  for (const std::string& path : paths) {
    const potential::Model& model = *models_.emplace_back(
        std::make_shared<potential::Model>(load_model(path, settings.reading)));
    aparams_ = std::max<std::size_t>(aparams_, model.aparams());
    if (model.fparams() == 0) continue;
    const bool agrees = fparams_ == 0 || model.default_fparam() == default_fparam_;
    default_fparam_ = agrees ? model.default_fparam() : std::vector<double>();
    fparams_ = std::max<std::size_t>(fparams_, model.fparams());
  }
  check_option("fparam", settings.fparam, fparams_);
  check_option("aparam", settings.aparam, aparams_);
}

std::vector<std::string> Models::files() const {
  std::vector<std::string> files = paths_;
  for (const std::string& path : paths_) {
    try {
      for (std::string& file : io::File(path).contents().files) files.push_back(std::move(file));
    } catch (const Error&) {
      // Only a model in HDF5 can link to other files.
    }
  }
  return files;
}

io::FrameOptions Models::frame_options() const {
  io::FrameOptions options{settings_.reading.type_map, settings_.cell};
  options.needs_fparam = fparams_ > 0 && settings_.fparam.empty();
  options.needs_aparam = aparams_ > 0 && settings_.aparam.empty();
  options.marks_faults = true;
  return options;
}

void Models::settle_parameters(io::Frame& frame) const {
  if (!settings_.fparam.empty()) frame.fparam = settings_.fparam;
  if (frame.fparam.empty()) frame.fparam = default_fparam_;
  if (!settings_.aparam.empty()) {
    frame.aparam.clear();
    for (std::size_t atom = 0; atom < frame.atoms(); ++atom) {
      frame.aparam.insert(frame.aparam.end(), settings_.aparam.begin(), settings_.aparam.end());
    }
  }
  const auto settle = [&](const char* name, std::vector<double>& values, std::size_t count,
                          std::size_t rows) {
    if (count == 0 || !frame.fault.empty()) return;
    const auto bad = std::find_if(values.begin(), values.end(),
                                  [](double value) { return !std::isfinite(value); });
    if (values.size() != count * rows) {
      frame.fault = concat(frame.where, ": the model takes ", counted(count, "value"), " of ", name,
                           ", but the frame has ", values.size() / rows, "; see --", name);
    } else if (bad != values.end()) {
      frame.fault = concat(frame.where, ": ", name, " holds ", *bad);
    }
  };
  settle("fparam", frame.fparam, fparams_, 1);
  settle("aparam", frame.aparam, aparams_, frame.atoms());
}

}  // namespace dptab::cli
