// The functions of dptab.h for many frames. They pass the frames on in slices, because the
// evaluator keeps a copy of a call's results.

#include <cstdio>
#include <memory>

#include "c_api/arguments.hpp"
#include "util/text.hpp"

namespace c_api = dptab::c_api;
namespace potential = dptab::potential;
using c_api::guarded;
using c_api::required;
using c_api::usable;
using dptab::detail::concat;
using dptab::detail::fail;
using dptab::detail::joined;

struct dptab_committee {
  std::vector<dptab_model*> models;
  potential::Committee evaluator;
};

namespace {

/// A descriptor is evaluated without tables, and has hundreds of values for each atom.
constexpr std::int64_t descriptor_cost = 16;

/// Some consecutive frames of the caller's batch.
struct Slice {
  std::int64_t first_frame = 0;
  std::int64_t first_atom = 0;
  potential::Batch batch;
};

/// The values in a row of each parameter.
struct Widths {
  int fparams = 0;
  int aparams = 0;
};

/// A committee's parameters go to those of its models that take any.
Widths widths_for(const char* call, const std::vector<dptab_model*>& models,
                  const dptab_batch& batch) {
  Widths widths;
  for (const dptab_model* each : models) {
    const potential::Model& model = each->model();
    widths = {std::max(widths.fparams, model.fparams()), std::max(widths.aparams, model.aparams())};
    if (model.fparams() > 0 && batch.fparam == nullptr && model.default_fparam().empty())
      fail(call, "the model needs fparam, ", model.fparams(), " for each frame");
    if (model.aparams() > 0 && batch.aparam == nullptr)
      fail(call, "the model needs aparam, ", model.aparams(), " for each atom");
  }
  if (batch.fparam != nullptr && widths.fparams == 0) fail(call, "the model takes no fparam");
  if (batch.aparam != nullptr && widths.aparams == 0) fail(call, "the model takes no aparam");
  if (batch.fparam == nullptr) widths.fparams = 0;
  return widths;
}

/// Finds what would stop a later slice, before any output is written.
void check_layout(const char* call, const dptab_batch& batch) {
  if (c_api::count(call, "frames", batch.frames, INT64_MAX) == 0) return;
  if (required(call, "first_atom", batch.first_atom) != 0)
    fail(call, "first_atom must start with 0, got ", batch.first_atom[0]);
  for (std::int64_t frame = 0; frame < batch.frames; ++frame) {
    const std::int64_t first = batch.first_atom[frame];
    const std::int64_t next = batch.first_atom[frame + 1];
    if (next < first || next - first > INT32_MAX) {
      fail(call, "first_atom must rise by 0 to ", INT32_MAX, ", but goes from ", first, " to ",
           next, " in frame ", frame);
    }
    if (batch.periodic != nullptr && batch.cells == nullptr)
      c_api::make_cell(call, nullptr, batch.periodic + 3 * frame);
  }
  if (batch.first_atom[batch.frames] == 0) return;
  required(call, "types", batch.types);
  required(call, "positions", batch.positions);
}

template <class T>
potential::Span<T> rows(const T* all, std::int64_t first, std::int64_t count, int width) {
  if (count == 0 || width == 0) return {};
  return {all + first * width, static_cast<std::size_t>(count * width)};
}

/// Calls `work` with slices of at most `most` atoms and frames, or of one frame that has more.
void for_each_slice(const char* call, const dptab_batch& batch, Widths widths, std::int64_t most,
                    const std::function<void(Slice&)>& work) {
  std::vector<std::int64_t> first_atom;
  std::vector<potential::Cell> cells;
  for (std::int64_t frame = 0; frame < batch.frames;) {
    Slice slice{frame, batch.first_atom[frame], {}};
    first_atom = {0};
    cells.clear();
    do {
      cells.push_back(c_api::make_cell(call, batch.cells ? batch.cells + 9 * frame : nullptr,
                                       batch.periodic ? batch.periodic + 3 * frame : nullptr));
      first_atom.push_back(batch.first_atom[++frame] - slice.first_atom);
    } while (frame < batch.frames && frame - slice.first_frame < most &&
             batch.first_atom[frame + 1] - slice.first_atom <= most);
    const std::int64_t atoms = first_atom.back();
    slice.batch.first_atom = first_atom;
    slice.batch.cells = cells;
    slice.batch.types = rows(batch.types, slice.first_atom, atoms, 1);
    slice.batch.positions = rows(batch.positions, slice.first_atom, atoms, 3);
    slice.batch.fparam =
        rows(batch.fparam, slice.first_frame, frame - slice.first_frame, widths.fparams);
    slice.batch.aparam = rows(batch.aparam, slice.first_atom, atoms, widths.aparams);
    work(slice);
  }
}

void copy_rows(const std::vector<double>& values, double* all, std::int64_t first, int width) {
  if (all != nullptr) std::copy(values.begin(), values.end(), all + first * width);
}

/// Collects the bad frames of a call for its message.
class FrameFaults {
 public:
  /// Also writes the slice's part of the caller's `texts`. `model` is empty outside a committee.
  void add(const Slice& slice, const std::vector<potential::FrameError>& errors, char* texts,
           const std::string& model = "") {
    const auto text_of = [&](std::int64_t frame) {
      return texts + (slice.first_frame + frame) * DPTAB_ERROR_LENGTH;
    };
    for (std::int64_t frame = 0; texts != nullptr && frame < slice.batch.frames(); ++frame)
      *text_of(frame) = '\0';
    for (const potential::FrameError& error : errors) {
      const char* why = error.message.c_str();
      if (texts != nullptr) std::snprintf(text_of(error.frame), DPTAB_ERROR_LENGTH, "%s", why);
      if (++count_ <= most_named)
        lines_.push_back(concat(model, "frame ", slice.first_frame + error.frame, ": ", why));
    }
  }

  /// Returns the warnings, or throws them after the bad frames if there are any.
  std::string conclude(const std::vector<std::string>& warnings) {
    if (count_ > most_named) lines_.push_back(concat("and ", count_ - most_named, " more"));
    lines_.insert(lines_.end(), warnings.begin(), warnings.end());
    if (count_ > 0) throw c_api::BadFrames(joined(lines_, "\n"));
    return joined(lines_, "\n");
  }

 private:
  static constexpr std::int64_t most_named = 5;
  std::int64_t count_ = 0;
  std::vector<std::string> lines_;
};

void check_outputs(const char* call, const potential::Model& model,
                   const dptab_batch_outputs& out) {
  if (out.energy || out.forces || out.virial || out.atom_energy || out.atom_virial)
    potential::require_energy(call, model);
  if ((out.tensor || out.atom_tensor) && model.tensor_size() == 0)
    fail(call, "this is an energy model, which gives no dipole or polarizability");
}

void deliver(const dptab_model& model, const Slice& slice, const potential::BatchResults& results,
             const dptab_batch_outputs& out, potential::Status& total) {
  const int components = model.model().tensor_size();
  copy_rows(results.energy, out.energy, slice.first_frame, 1);
  copy_rows(results.virial, out.virial, slice.first_frame, 9);
  copy_rows(results.tensor, out.tensor, slice.first_frame, components);
  copy_rows(results.forces, out.forces, slice.first_atom, 3);
  copy_rows(results.atom_energy, out.atom_energy, slice.first_atom, 1);
  copy_rows(results.atom_virial, out.atom_virial, slice.first_atom, 9);
  copy_rows(results.atom_tensor, out.atom_tensor, slice.first_atom, components);
  std::int64_t frame = slice.first_frame;
  for (const potential::Status& status : results.status) {
    if (out.truncated_atoms != nullptr) {
      out.truncated_atoms[frame++] = status.truncated_atoms;
    } else {
      total.truncated_atoms += status.truncated_atoms;
    }
    total.closer_than_training += status.closer_than_training;
    total.beyond_stored_tables += status.beyond_stored_tables;
  }
}

/// `evaluate` gives the first of the results, of which there is one for each model.
std::string evaluate_all(
    const char* call, const std::vector<dptab_model*>& models, const dptab_batch* batch,
    const dptab_batch_outputs* outputs,
    const std::function<const potential::BatchResults*(const potential::Batch&)>& evaluate) {
  required(call, "outputs", outputs);
  check_layout(call, required(call, "batch", batch));
  bool atom_virial = false;
  std::int64_t most = INT64_MAX;
  for (std::size_t m = 0; m < models.size(); ++m) {
    check_outputs(call, models[m]->model(), outputs[m]);
    atom_virial |= outputs[m].atom_virial != nullptr;
    most = std::min(most, models[m]->batch_atoms());
  }
  const auto name = [&](std::size_t m) {
    return models.size() > 1 ? concat("model ", m, ", ") : "";
  };

  FrameFaults faults;
  std::vector<potential::Status> totals(models.size());
  for_each_slice(call, *batch, widths_for(call, models, *batch), most, [&](Slice& slice) {
    slice.batch.atom_virial = atom_virial;
    const potential::BatchResults* results = evaluate(slice.batch);
    for (std::size_t m = 0; m < models.size(); ++m) {
      deliver(*models[m], slice, results[m], outputs[m], totals[m]);
      faults.add(slice, results[m].errors, outputs[m].errors, name(m));
    }
  });
  std::vector<std::string> warnings;
  for (std::size_t m = 0; m < models.size(); ++m) {
    for (const std::string& warning : models[m]->new_warnings(totals[m], true))
      warnings.push_back(name(m) + warning);
  }
  return faults.conclude(warnings);
}

}  // namespace

int dptab_evaluate_batch(dptab_model* model, const dptab_batch* batch,
                         const dptab_batch_outputs* outputs) {
  return guarded([&, call = __func__] {
    usable(call, model).list.reset();
    return evaluate_all(call, {model}, batch, outputs, [&](const potential::Batch& frames) {
      return &model->calculator().evaluate_batch(frames);
    });
  });
}

int dptab_descriptor_columns(const dptab_model* model) {
  return model != nullptr ? potential::descriptor_columns(model->model()) : 0;
}

int dptab_describe_batch(dptab_model* model, const dptab_batch* batch, double* descriptors,
                         char* errors) {
  return guarded([&, call = __func__] {
    usable(call, model).list.reset();
    check_layout(call, required(call, "batch", batch));
    required(call, "descriptors", descriptors);
    FrameFaults faults;
    for_each_slice(call, *batch, {}, model->batch_atoms() / descriptor_cost, [&](Slice& slice) {
      const potential::BatchDescriptors& results = model->calculator().describe(slice.batch);
      copy_rows(results.values, descriptors, slice.first_atom, results.columns);
      faults.add(slice, results.errors, errors);
    });
    return faults.conclude({});
  });
}

int dptab_open_committee(dptab_model* const* models, int count, dptab_committee** committee) {
  return guarded([&, call = __func__] {
    required(call, "committee", committee) = nullptr;
    if (count < 1) fail(call, "count must be 1 or more, got ", count);
    required(call, "models", models);
    const std::vector<dptab_model*> members(models, models + count);
    std::vector<potential::Potential> tables;
    tables.reserve(members.size());
    for (dptab_model* model : members) tables.push_back(usable(call, model).tables());
    *committee = new dptab_committee{members, potential::Committee(tables, members[0]->space())};
    return std::string();
  });
}

void dptab_close_committee(dptab_committee* committee) { c_api::release(committee); }

int dptab_evaluate_committee(dptab_committee* committee, const dptab_batch* batch,
                             const dptab_batch_outputs* outputs) {
  return guarded([&, call = __func__] {
    required(call, "committee", committee);
    c_api::require_kokkos(call);
    return evaluate_all(call, committee->models, batch, outputs,
                        [&](const potential::Batch& frames) {
                          return committee->evaluator.evaluate_batch(frames).data();
                        });
  });
}
