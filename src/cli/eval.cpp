#include <chrono>
#include <cmath>
#include <dptab/io/file.hpp>
#include <dptab/io/frame_writer.hpp>
#include <dptab/io/model.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/eval_summary.hpp"
#include "cli/output_file.hpp"
#include "cli/runtime.hpp"

namespace dptab::cli {
namespace {

using detail::concat;
using potential::Results;

/// A model that names its elements keeps them; --type-map then speaks of the frames alone.
potential::Model load_model(const EvalSettings& settings) {
  potential::Model model = io::read_model(settings.model, {{}, settings.reading.head});
  // A model may also name only its first types.
  const bool lacks_names =
      !model.has_type_names || model.type_map.back() == concat("Type_", model.types() - 1);
  if (lacks_names && !settings.reading.type_map.empty()) {
    model = io::read_model(settings.model, settings.reading);
  }
  for (const std::string& text : model.notes) note(settings.model + ": " + text);
  return model;
}

/// A model in HDF5 may link to other files.
std::vector<std::string> files_of_model(const std::string& path) {
  try {
    return io::File(path).contents().files;
  } catch (const Error&) {
    return {path};
  }
}

io::FrameOptions frame_options(const EvalSettings& settings, const potential::Model& model) {
  io::FrameOptions options{settings.reading.type_map, settings.cell};
  options.needs_fparam = model.fparams() > 0 && settings.fparam.empty();
  options.needs_aparam = model.aparams() > 0 && settings.aparam.empty();
  return options;
}

void check_option(const char* name, const std::vector<double>& values, std::size_t count) {
  if (!values.empty() && values.size() != count) {
    throw Error(concat("--", name, " has ", counted(values.size(), "value"),
                       ", but the model takes ", count));
  }
}

/// Leaves the frame with exactly the parameters that the model takes.
void settle_parameters(const EvalSettings& settings, const potential::Model& model,
                       io::Frame& frame) {
  if (!settings.fparam.empty()) frame.fparam = settings.fparam;
  if (frame.fparam.empty()) frame.fparam = model.default_fparam();
  if (!settings.aparam.empty()) {
    frame.aparam.clear();
    for (std::size_t atom = 0; atom < frame.atoms(); ++atom) {
      frame.aparam.insert(frame.aparam.end(), settings.aparam.begin(), settings.aparam.end());
    }
  }
  const auto settle = [&](const char* name, std::vector<double>& values, std::size_t count,
                          std::size_t rows) {
    if (count == 0) values.clear();
    if (values.size() != count * rows) {
      throw Error(concat(frame.where, ": the model takes ", counted(count, "value"), " of ", name,
                         ", but the frame has ", values.size() / rows, "; see --", name));
    }
    for (const double value : values) {
      if (!std::isfinite(value)) throw Error(concat(frame.where, ": ", name, " holds ", value));
    }
  };
  settle("fparam", frame.fparam, model.fparams(), 1);
  settle("aparam", frame.aparam, model.aparams(), frame.atoms());
}

const Results& evaluate(potential::Calculator& calculator, const io::Frame& frame,
                        bool atom_virial) {
  potential::Request request;
  request.positions = frame.positions;
  request.fparam = frame.fparam;
  request.aparam = frame.aparam;
  request.atom_virial = atom_virial;
  try {
    return calculator.evaluate(frame.types, frame.cell, request);
  } catch (const potential::AtomError& error) {
    const std::string atoms = error.other < 0 ? concat("atom ", error.atom)
                                              : concat("atoms ", error.atom, " and ", error.other);
    throw Error(concat(frame.where, ": ", atoms, " (counted from 0) ", error.cause));
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(
        concat(frame.where, ": ", counted(frame.atoms(), "atom"), " do not fit in memory"));
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(frame.where + ": " + error.what());
  } catch (const DeviceError& error) {
    throw DeviceError(concat("the GPU failed while evaluating ", frame.where, ": ", error.what()));
  } catch (const std::exception& error) {
    throw Error(frame.where + ": " + error.what());
  }
}

std::optional<io::Frame> next_frame(io::FrameReader& reader, const EvalSettings& settings,
                                    const potential::Model& model) {
  std::optional<io::Frame> frame = reader.next();
  for (const std::string& warning : reader.take_warnings()) warn(warning);
  if (!frame) return frame;
  settle_parameters(settings, model, *frame);
  if (settings.copies != std::array<int, 3>{1, 1, 1})
    frame = io::replicate(*frame, settings.copies);
  return frame;
}

std::string step_text(const io::FrameReader& reader, const io::Frame& frame) {
  const std::optional<double> part = reader.progress();
  return concat(frame.name, ", ", counted(frame.atoms(), "atom"),
                part ? concat(", ", static_cast<int>(100 * *part), "% read") : "");
}

}  // namespace

ExitCode evaluate_frames(const EvalSettings& settings) {
  potential::Model model = load_model(settings);
  check_option("fparam", settings.fparam, model.fparams());
  check_option("aparam", settings.aparam, model.aparams());
  io::FrameReader reader(settings.frames, model.type_map, frame_options(settings, model));
  std::optional<OutputFile<io::FrameWriter>> output;
  if (!settings.output.empty()) {
    refuse_to_overwrite(settings.output, reader.files());
    refuse_to_overwrite(settings.output, files_of_model(settings.model));
    output.emplace(settings.output, model.type_map);
  }
  // Most bad input shows here, before a device is started.
  std::optional<io::Frame> frame = next_frame(reader, settings, model);

  start_kokkos();
  const potential::Potential potential(std::move(model), settings.options);
  if (const std::string& why = potential.report().why_exact; !why.empty()) {
    note("evaluating the networks without tables, which is slower: " + why);
  }
  potential::Calculator calculator(potential, settings.space);
  Summary summary(settings);
  {
    Progress progress(0, true);
    for (; frame; frame = next_frame(reader, settings, potential.model())) {
      progress.begin(step_text(reader, *frame));
      const auto start = std::chrono::steady_clock::now();
      const Results& results = evaluate(calculator, *frame, settings.atom_virial);
      summary.add(*frame, results, std::chrono::steady_clock::now() - start);
      if (output) output->writer().write(*frame, results);
    }
    if (output) output->writer().commit();
  }
  summary.print(potential);
  return success;
}

}  // namespace dptab::cli
