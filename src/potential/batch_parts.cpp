#include "potential/batch_parts.hpp"

#include <algorithm>
#include <cmath>

#include "potential/host_evaluator.hpp"
#include "potential/step/frame_layout.hpp"
#include "util/host_memory.hpp"

namespace dptab::potential::detail {
namespace {

using Count = std::int64_t;

template <class T>
Span<T> slice(Span<T> values, Count first, Count count, Count width) {
  return {values.data + first * width, static_cast<std::size_t>(count * width)};
}

/// Where the part that starts at `first` ends.
Count end_of_part(const Batch& batch, Count first, Count most_atoms, double cutoff) {
  // A site takes a fifth of an atom's memory, and most cells of training data have fewer than
  // these.
  constexpr double sites_for_an_atom = 24;
  const Frames frames{batch.first_atom, batch.cells};
  const Count* first_atom = batch.first_atom.data;
  double sites = 0;
  for (Count frame = first; frame < batch.frames(); ++frame) {
    sites += static_cast<double>(first_atom[frame + 1] - first_atom[frame]) *
             sites_per_atom(cell_of(frames, frame), cutoff);
    if (first_atom[frame + 1] - first_atom[first] > most_atoms || frame - first >= most_atoms ||
        sites > sites_for_an_atom * static_cast<double>(most_atoms)) {
      return std::max(frame, first + 1);
    }
  }
  return batch.frames();
}

BatchPart part_of(const Batch& batch, const Demands& demands, Count first, Count end,
                  std::vector<Count>& first_atom) {
  const Count start = batch.first_atom.data[first];
  first_atom.assign(batch.first_atom.data + first, batch.first_atom.data + end + 1);
  for (Count& atom : first_atom) atom -= start;
  const Count atoms = first_atom.back();
  Batch own = batch;
  own.first_atom = first_atom;
  own.types = slice(batch.types, start, atoms, 1);
  own.positions = slice(batch.positions, start, atoms, 3);
  own.aparam = slice(batch.aparam, start, atoms, demands.aparams);
  if (batch.cells.size > 1) own.cells = slice(batch.cells, first, end - first, 1);
  if (static_cast<Count>(batch.fparam.size) > demands.fparams)
    own.fparam = slice(batch.fparam, first, end - first, demands.fparams);
  return {first, start, own};
}

}  // namespace

void check_batch(const Batch& batch, const std::vector<Potential>& members) {
  const char* name = calculator_name;
  const Demands demands = demands_of(name, members);
  const std::size_t atoms = batch.types.size;
  check_frames(name, {batch.first_atom, batch.cells}, static_cast<Count>(atoms));
  if (atoms > 0 && batch.types.data == nullptr) fail(name, "types is null");
  const auto check = [&](const char* array, Span<double> values, std::size_t width,
                         std::size_t count, const char* items) {
    if (values.size != width * count) {
      fail(name, array, " must hold ", width, " values for each of ", count, items, ", got ",
           values.size);
    }
    if (values.size > 0 && values.data == nullptr) fail(name, array, " is null");
  };
  check("positions", batch.positions, 3, atoms, " atoms");
  check("aparam", batch.aparam, demands.aparams, atoms, " atoms");
  const bool has_defaults = std::all_of(members.begin(), members.end(), [](const Potential& each) {
    return each.model().fparams() == 0 || !each.model().default_fparam().empty();
  });
  if (batch.fparam.size == 0 && has_defaults) return;
  const bool one_for_all = batch.fparam.size == static_cast<std::size_t>(demands.fparams);
  check("fparam", batch.fparam, demands.fparams, one_for_all ? 1 : batch.frames(),
        " frames, or once for all");
}

void resize_results(std::vector<double>& values, Count count) {
  if (static_cast<std::size_t>(count) > values.capacity()) {
    require_host_memory(std::string(calculator_name) + ": an array of results",
                        static_cast<double>(count) * sizeof(double));
  }
  values.resize(count);
}

void for_each_part(
    const Batch& batch, const Demands& demands, Count most_atoms,
    const std::function<void(const BatchPart&, const std::function<void()>& meanwhile)>& work,
    const std::function<void(const BatchPart&, const FrameError&)>& refuse) {
  std::vector<Count> first_atom;
  Count first = 0;
  Count end = end_of_part(batch, 0, most_atoms, demands.cutoff);
  while (first < batch.frames()) {
    const BatchPart part = part_of(batch, demands, first, end, first_atom);
    Count next_end = 0;
    const auto find_next = [&] {
      if (next_end == 0) next_end = end_of_part(batch, end, most_atoms, demands.cutoff);
    };
    try {
      work(part, find_next);
    } catch (const DeviceError&) {
      throw;
    } catch (const Error& error) {
      if (end - first > 1) {
        end = first + (end - first) / 2;
        continue;
      }
      refuse(part, {0, error.what()});
    }
    find_next();
    first = end;
    end = next_end;
  }
}

void make_room(const Batch& batch, const Model& model, BatchResults& results) {
  const Count size = model.tensor_size();
  if (size > 0 && batch.atom_virial) refuse_derivatives(calculator_name, model);
  resize_results(results.tensor, size * batch.frames());
  resize_results(results.atom_tensor, size * static_cast<Count>(batch.types.size));
  const Count frames = size > 0 ? 0 : batch.frames();
  const Count atoms = size > 0 ? 0 : static_cast<Count>(batch.types.size);
  resize_results(results.energy, frames);
  resize_results(results.virial, 9 * frames);
  resize_results(results.forces, 3 * atoms);
  resize_results(results.atom_energy, atoms);
  resize_results(results.atom_virial, batch.atom_virial ? 9 * atoms : 0);
  results.status.assign(batch.frames(), {});
  results.errors.clear();
}

void add_errors(const BatchPart& part, const std::vector<FrameError>& found,
                std::vector<FrameError>& errors) {
  while (!errors.empty() && errors.back().frame >= part.first_frame) errors.pop_back();
  for (const FrameError& error : found) errors.emplace_back(error).frame += part.first_frame;
}

void refuse_frame(const BatchPart& part, const FrameError& error, BatchResults& results) {
  const auto fill = [](std::vector<double>& values, Count first, Count count, Count width) {
    if (!values.empty()) std::fill_n(values.begin() + first * width, count * width, NAN);
  };
  const auto atoms = static_cast<Count>(part.batch.types.size);
  const auto size = static_cast<Count>(results.tensor.size() / results.status.size());
  fill(results.tensor, part.first_frame, 1, size);
  fill(results.atom_tensor, part.first_atom, atoms, size);
  fill(results.energy, part.first_frame, 1, 1);
  fill(results.virial, part.first_frame, 1, 9);
  fill(results.forces, part.first_atom, atoms, 3);
  fill(results.atom_energy, part.first_atom, atoms, 1);
  fill(results.atom_virial, part.first_atom, atoms, 9);
  results.status[part.first_frame] = {};
  add_errors(part, {error}, results.errors);
}

}  // namespace dptab::potential::detail
