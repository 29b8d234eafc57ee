#include "cli/batches/run.hpp"

#include <algorithm>
#include <chrono>
#include <future>
#include <mutex>

#include "cli/console.hpp"
#include "cli/runtime.hpp"

namespace dptab::cli {
namespace {

using detail::concat;
using potential::BatchResults;
using potential::Results;

/// Frames, and the arrays that the evaluator takes for those without a fault.
struct Parcel {
  void add(InputFrame frame, const Models& models) {
    if (frame.fault.empty()) {
      const auto append = [](auto& all, const auto& more) {
        all.insert(all.end(), more.begin(), more.end());
      };
      append(types, frame.types);
      append(positions, frame.positions);
      if (models.takes_fparam()) append(fparam, frame.fparam);
      if (models.takes_aparam()) append(aparam, frame.aparam);
      cells.push_back(frame.cell);
      first_atom.push_back(static_cast<std::int64_t>(types.size()));
      sound.push_back(frames.size());
    }
    frames.push_back(std::move(frame));
  }

  std::string where() const {
    const std::string more = " and the " + counted(sound.size() - 1, "frame") + " after it";
    return frames[sound.front()].where + (sound.size() > 1 ? more : "");
  }

  std::vector<InputFrame> frames;
  std::optional<double> progress;  ///< of the input, once these were read
  std::vector<std::size_t> sound;  ///< the index in `frames` of each frame of the arrays
  std::vector<std::int64_t> first_atom{0};
  std::vector<std::int32_t> types;
  std::vector<double> positions, fparam, aparam;
  std::vector<potential::Cell> cells;
  std::vector<BatchResults> results;  ///< of each model
};

/// Stops once the frames take as much memory as `atoms` plain atoms do.
Parcel read_parcel(const Models& models, const ModelSettings& settings, FrameInput& input,
                   const FrameCheck& check, std::size_t atoms) {
  Parcel parcel;
  for (std::size_t load = 0; load < atoms;) {
    std::optional<InputFrame> frame = input.next();
    if (!frame) break;
    models.settle_parameters(*frame);
    if (check && frame->fault.empty()) check(*frame);
    if (frame->fault.empty() && settings.copies != std::array<int, 3>{1, 1, 1}) {
      static_cast<io::Frame&>(*frame) = io::replicate(*frame, settings.copies);
    }
    load += frame->atoms() + 4;
    for (const io::Extra& extra : frame->extras) {
      load += (extra.words.size() + (extra.words.empty() ? 0 : extra.words[0].size() / 32)) / 4;
    }
    parcel.add(std::move(*frame), models);
  }
  parcel.progress = input.progress();
  return parcel;
}

/// The models on the device. It starts with the first sound frame, so that most bad input shows
/// before a device is needed.
class Engine {
 public:
  Engine(const Models& models, const ModelSettings& settings, RunSummary& summary)
      : models_(models), settings_(settings), summary_(summary) {}

  void evaluate(Parcel& parcel) {
    if (parcel.sound.empty()) return;
    if (!committee_) start();
    // A model of many types builds tables for those in use, which the time should not cover.
    potentials_.front().expect_types(parcel.types);
    const potential::Batch batch{parcel.first_atom,    parcel.types,  parcel.positions,
                                 parcel.cells,         parcel.fparam, parcel.aparam,
                                 settings_.atom_virial};
    const auto start = std::chrono::steady_clock::now();
    try {
      parcel.results = committee_->evaluate_batch(batch);
    } catch (const std::bad_alloc&) {
      throw OutOfMemory(concat(parcel.where(), ": ", counted(parcel.types.size(), "atom"),
                               " do not fit in memory"));
    } catch (const OutOfMemory& error) {
      throw OutOfMemory(parcel.where() + ": " + error.what());
    } catch (const DeviceError& error) {
      throw DeviceError(
          concat("the GPU failed while evaluating ", parcel.where(), ": ", error.what()));
    } catch (const std::exception& error) {
      throw Error(parcel.where() + ": " + error.what());
    }
    summary_.add_time(std::chrono::steady_clock::now() - start);
    mark_faults(parcel);
    for (std::size_t i = 0; i < potentials_.size(); ++i)
      if (!potentials_[i].awaits_types()) summary_.set_tables(i, potentials_[i].report());
  }

 private:
  void start() {
    start_kokkos();
    for (const auto& model : models_.all()) {
      potentials_.emplace_back(model, settings_.options);
    }
    committee_.emplace(potentials_, settings_.space);
  }

  void mark_faults(Parcel& parcel) const {
    for (std::size_t model = 0; model < parcel.results.size(); ++model) {
      for (const potential::FrameError& error : parcel.results[model].errors) {
        io::Frame& frame = parcel.frames[parcel.sound[error.frame]];
        if (!frame.fault.empty()) continue;
        const std::string atoms = error.other < 0
                                      ? concat("atom ", error.atom)
                                      : concat("atoms ", error.atom, " and ", error.other);
        frame.fault =
            concat(frame.where, ": ", model == 0 ? "" : "for " + models_.path(model) + ", ",
                   error.atom < 0 ? error.message : atoms + " (counted from 0) " + error.cause);
      }
    }
  }

  const Models& models_;
  const ModelSettings& settings_;
  RunSummary& summary_;
  std::vector<potential::Potential> potentials_;
  std::optional<potential::Committee> committee_;
};

void unpack(const Parcel& parcel, std::size_t frame, const BatchResults& all, Results& one) {
  const auto take = [](std::vector<double>& part, const std::vector<double>& whole,
                       std::size_t rows, std::size_t first, std::size_t end) {
    const std::size_t width = rows == 0 ? 0 : whole.size() / rows;
    part.assign(whole.data() + first * width, whole.data() + end * width);
  };
  const auto take_atoms = [&](std::vector<double>& part, const std::vector<double>& whole) {
    take(part, whole, parcel.types.size(), parcel.first_atom[frame], parcel.first_atom[frame + 1]);
  };
  take_atoms(one.forces, all.forces);
  take_atoms(one.atom_energy, all.atom_energy);
  take_atoms(one.atom_virial, all.atom_virial);
  take_atoms(one.atom_tensor, all.atom_tensor);
  take(one.tensor, all.tensor, parcel.sound.size(), frame, frame + 1);
  one.status = all.status[frame];
  if (!one.tensor.empty()) return;
  one.energy = all.energy[frame];
  std::copy_n(&all.virial[9 * frame], 9, one.virial.begin());
}

void hand_over(const Parcel& parcel, RunSummary& summary, const FrameHandler& handle) {
  std::vector<Results> results;
  std::size_t packed = 0;
  for (std::size_t i = 0; i < parcel.frames.size(); ++i) {
    const InputFrame& frame = parcel.frames[i];
    results.resize(frame.fault.empty() ? parcel.results.size() : 0);
    for (std::size_t model = 0; model < results.size(); ++model) {
      unpack(parcel, packed, parcel.results[model], results[model]);
    }
    if (packed < parcel.sound.size() && parcel.sound[packed] == i) ++packed;
    summary.add(frame, results);
    handle(frame, results);
  }
}

std::string step_text(const Parcel& parcel) {
  const io::Frame& frame = parcel.frames.back();
  const std::optional<double>& part = parcel.progress;
  return concat(frame.name, ", ", counted(frame.atoms(), "atom"),
                part ? concat(", ", static_cast<int>(100 * *part), "% read") : "");
}

}  // namespace

RunSummary run_frames(const Models& models, const ModelSettings& settings, FrameInput& input,
                      const FrameHandler& handle, const FrameCheck& check) {
  // Batches grow from one frame, so that a mistake shows at once and a short input overlaps too.
  const bool on_gpu = settings.space == "cuda" || settings.space == "hip";
  const std::size_t most_atoms = on_gpu ? 1 << 17 : 1 << 14;
  std::size_t atoms = 1;
  const auto read = [&] {
    Parcel parcel = read_parcel(models, settings, input, check, atoms);
    atoms = std::min(std::max<std::size_t>(4 * atoms, 1024), most_atoms);
    return parcel;
  };
  RunSummary summary(models, settings);
  Engine engine(models, settings, summary);
  const bool one_file_at_a_time = !io::is_thread_safe();
  std::mutex files;
  const auto beside = [&](auto work) {
    return std::async(std::launch::async, [&, work = std::move(work)] {
      std::unique_lock lock(files, std::defer_lock);
      if (one_file_at_a_time) lock.lock();
      return work();
    });
  };

  Progress progress(0, true);
  std::future<void> handed;
  for (Parcel parcel = read(); !parcel.frames.empty();) {
    progress.begin(step_text(parcel), parcel.frames.size());
    std::future<Parcel> next = beside(read);
    engine.evaluate(parcel);
    if (handed.valid()) handed.get();
    handed = beside([&, done = std::move(parcel)] { hand_over(done, summary, handle); });
    parcel = next.get();
  }
  if (handed.valid()) handed.get();
  summary.require_results();
  return summary;
}

}  // namespace dptab::cli
