#include <algorithm>
#include <chrono>
#include <cmath>
#include <dptab/io/file.hpp>
#include <dptab/io/frame_writer.hpp>
#include <dptab/io/model.hpp>
#include <iomanip>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/label_errors.hpp"
#include "cli/output_file.hpp"
#include "cli/runtime.hpp"

namespace dptab::cli {
namespace {

using detail::concat;
using potential::Results;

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
  if (frame.fparam.empty()) frame.fparam = model.fitting.default_fparam;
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
    throw Error(concat(frame.where, ": ", counted(frame.atoms(), "atom"), " do not fit in memory"));
  } catch (const std::exception& error) {
    throw Error(frame.where + ": " + error.what());
  }
}

/// What the user is told about the frames.
class Summary {
 public:
  explicit Summary(const EvalSettings& settings) : settings_(settings) {}

  void add(const io::Frame& frame, const Results& results, std::chrono::duration<double> time) {
    if (frames_ == 0) print_line("     energy (eV)  largest force (eV/Å)      atoms  pbc  frame");
    // A file has them all.
    if (frames_ < listed_with_output || settings_.output.empty()) print_line(row(frame, results));
    ++frames_;
    atoms_ += frame.atoms();
    seconds_ += time.count();
    errors_.add(frame, results);
    close_atoms_ += results.status.close_atoms;
    if (results.status.truncated_atoms == 0) return;
    if (truncated_frames_++ == 0) first_truncated_ = frame.where;
    truncated_atoms_ += results.status.truncated_atoms;
  }

  void print(const potential::Report& report) const {
    if (!settings_.output.empty() && frames_ > listed_with_output) {
      std::cout << "and " << frames_ - listed_with_output << " more\n";
    }
    std::cout << '\n';
    errors_.print();
    const bool mixed = settings_.options.precision == potential::Precision::mixed;
    const std::string method = report.tables.empty() ? "exact"
                               : mixed               ? "tables, mixed"
                                                     : "tables, f64";
    std::cout << concat("Evaluated ", counted(frames_, "frame"), " with ", counted(atoms_, "atom"),
                        " in ", std::setprecision(3), seconds_, " s (", settings_.space, ", ",
                        method, ").\n");
    if (!settings_.output.empty()) print_line("Wrote " + settings_.output + ".");
    std::cout.flush();
    if (close_atoms_ > 0) {
      note(concat(counted(close_atoms_, "atom"), " had a neighbour within ", std::setprecision(3),
                  report.table_distance, " Å, where the tables end, and took the exact path"));
    }
    if (truncated_atoms_ > 0) {
      warn(concat(counted(truncated_atoms_, "atom"), " in ", counted(truncated_frames_, "frame"),
                  " had more neighbours than the model's sel and lost the farthest, as in "
                  "DeePMD-kit; the energy is not smooth there (first in ",
                  first_truncated_, ")"));
    }
  }

 private:
  static constexpr std::size_t listed_with_output = 10;

  static std::string row(const io::Frame& frame, const Results& results) {
    double largest = 0;
    for (std::size_t i = 0; i < results.forces.size(); i += 3) {
      largest = std::max(
          largest, std::hypot(results.forces[i], results.forces[i + 1], results.forces[i + 2]));
    }
    std::string pbc;
    for (const bool periodic : frame.cell.periodic) pbc += periodic ? 'T' : 'F';
    return concat(std::fixed, std::setprecision(6), std::setw(16), results.energy, "  ",
                  std::setw(20), largest, "  ", std::setw(9), frame.atoms(), "  ", pbc, "  ",
                  frame.name);
  }

  const EvalSettings& settings_;
  LabelErrors errors_;
  std::size_t frames_ = 0;
  std::size_t atoms_ = 0;
  double seconds_ = 0;
  std::size_t close_atoms_ = 0;
  std::size_t truncated_atoms_ = 0;
  std::size_t truncated_frames_ = 0;
  std::string first_truncated_;
};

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
  potential::Model model = io::read_model(settings.model);
  check_option("fparam", settings.fparam, model.fparams());
  check_option("aparam", settings.aparam, model.aparams());
  io::FrameReader reader(settings.frames, model.type_map);
  std::optional<OutputFile<io::FrameWriter>> output;
  if (!settings.output.empty()) {
    refuse_to_overwrite(settings.output, reader.files());
    refuse_to_overwrite(settings.output, io::File(settings.model).contents().files);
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
  summary.print(potential.report());
  return success;
}

}  // namespace dptab::cli
