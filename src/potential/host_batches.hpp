#pragma once

#include <cmath>
#include <dptab/potential/evaluator.hpp>

#include "core/buffer.hpp"
#include "core/run.hpp"
#include "potential/batch_parts.hpp"

namespace dptab::potential::detail {

/// Takes batches from the host through an evaluator, part by part.
template <class Space>
class HostBatches {
  using Memory = typename Space::memory_space;

 public:
  explicit HostBatches(const Space& space) : space_(space) {}

  /// `evaluator` is that of `members`.
  void evaluate(Evaluator<Space>& evaluator, const std::vector<Potential>& members,
                const Batch& batch, std::vector<BatchResults>& results) {
    check_batch(batch, members);
    results.resize(members.size());
    for (std::size_t m = 0; m < members.size(); ++m)
      make_room(batch, members[m].model(), results[m]);
    const auto work = [&](const BatchPart& part, const std::function<void()>& meanwhile) {
      prepare(evaluator, part.batch);
      for (std::size_t m = 0; m < members.size(); ++m) {
        const BatchOutputs<Memory> out = room_for_outputs(members[m].model(), part.batch);
        evaluator.compute_batch(space_, inputs_for(members[m].model(), part.batch), out,
                                static_cast<int>(m));
        meanwhile();
        take(part, evaluator.check_batch(space_), out, results[m]);
      }
    };
    for_each_part(batch, demands_of("", members), most_atoms(members[0]), work,
                  [&](const BatchPart& part, const FrameError& error) {
                    for (BatchResults& each : results) refuse_frame(part, error, each);
                  });
  }

  /// `evaluator` is that of `potential`, which comes from `descriptors_of`.
  void describe(Evaluator<Space>& evaluator, const Potential& potential, Batch batch,
                BatchDescriptors& results) {
    batch.fparam = batch.aparam = {};
    check_batch(batch, {potential});
    const Index columns = results.columns = descriptor_columns(potential.model());
    resize_results(results.values, count(batch.types) * columns);
    results.errors.clear();
    const auto work = [&](const BatchPart& part, const std::function<void()>& meanwhile) {
      prepare(evaluator, part.batch);
      const Index atoms = count(part.batch.types);
      BatchOutputs<Memory> out;
      out.descriptors = {outputs_.reserve(atoms * columns), {atoms, columns}};
      evaluator.compute_batch(space_, inputs_for(potential.model(), part.batch), out);
      meanwhile();
      add_errors(part, evaluator.check_batch(space_).errors, results.errors);
      take(out.descriptors, part.first_atom * columns, results.values);
    };
    constexpr Index most_values = Index{1} << 24;
    for_each_part(batch, {potential.model().cutoff()},
                  std::clamp<Index>(most_values / columns, 1, most_atoms(potential)), work,
                  [&](const BatchPart& part, const FrameError& error) {
                    std::fill_n(results.values.begin() + part.first_atom * columns,
                                count(part.batch.types) * columns, NAN);
                    add_errors(part, {error}, results.errors);
                  });
  }

 private:
  template <class T>
  static Index count(Span<T> values) {
    return static_cast<Index>(values.size);
  }

  /// A few chunks: enough that waiting for the device between two parts costs little.
  Index most_atoms(const Potential& potential) const {
    constexpr Index chunks = 4;
    constexpr Index limit = Index{1} << 22;
    if (const Index chunk = potential.options().chunk_atoms; chunk > 0)
      return std::min(chunk, limit / chunks) * chunks;
    const Index teams = teams_at_once(space_);
    return chunks *
           (SpaceTraits<Space>::uses_teams ? 192 * teams : std::max<Index>(512, 64 * teams));
  }

  void prepare(Evaluator<Space>& evaluator, const Batch& part) {
    const Index atoms = count(part.types);
    fparam_.upload(space_, part.fparam.data, count(part.fparam));
    aparam_.upload(space_, part.aparam.data, count(part.aparam));
    evaluator.prepare_batch(space_, {types_.upload(space_, part.types.data, atoms), {atoms}},
                            {positions_.upload(space_, part.positions.data, 3 * atoms), {atoms, 3}},
                            {part.first_atom, part.cells});
  }

  BatchInputs<Memory> inputs_for(const Model& model, const Batch& part) const {
    const Index atoms = count(part.types);
    BatchInputs<Memory> inputs{{positions_.data(), {atoms, 3}}};
    if (const Index width = model.fparams(); width > 0)
      inputs.fparam = {fparam_.data(), {count(part.fparam) / width, width}};
    if (const Index width = model.aparams(); width > 0)
      inputs.aparam = {aparam_.data(), {atoms, width}};
    return inputs;
  }

  BatchOutputs<Memory> room_for_outputs(const Model& model, const Batch& part) {
    const Index atoms = count(part.types);
    const Index frames = part.frames();
    BatchOutputs<Memory> out;
    if (const Index size = model.tensor_size(); size > 0) {
      out.tensor = {outputs_.reserve((frames + atoms) * size), {frames, size}};
      out.atom_tensor = {out.tensor.data() + frames * size, {atoms, size}};
      return out;
    }
    out.energy = {outputs_.reserve(10 * frames + (part.atom_virial ? 13 : 4) * atoms), {frames}};
    out.virial = {out.energy.data() + frames, {frames, 9}};
    out.atom_energy = {out.virial.data() + 9 * frames, {atoms}};
    out.forces = {out.atom_energy.data() + atoms, {atoms, 3}};
    if (part.atom_virial) out.atom_virial = {out.forces.data() + 3 * atoms, {atoms, 9}};
    return out;
  }

  template <class Array>
  void take(const Array& from, Index first, std::vector<double>& to) const {
    if (from.given() && from.size() > 0)
      download(space_, from.data(), from.size(), to.data() + first);
  }

  void take(const BatchPart& part, const BatchStatus& status, const BatchOutputs<Memory>& out,
            BatchResults& results) const {
    take(out.tensor, out.tensor.extent(1) * part.first_frame, results.tensor);
    take(out.atom_tensor, out.tensor.extent(1) * part.first_atom, results.atom_tensor);
    take(out.energy, part.first_frame, results.energy);
    take(out.virial, 9 * part.first_frame, results.virial);
    take(out.forces, 3 * part.first_atom, results.forces);
    take(out.atom_energy, part.first_atom, results.atom_energy);
    take(out.atom_virial, 9 * part.first_atom, results.atom_virial);
    std::copy(status.frames.begin(), status.frames.end(),
              results.status.begin() + part.first_frame);
    add_errors(part, status.errors, results.errors);
  }

  Space space_;
  Buffer<std::int32_t, Space> types_{"dptab::batch::types"};
  Buffer<double, Space> positions_{"dptab::batch::positions"};
  Buffer<double, Space> fparam_{"dptab::batch::fparam"};
  Buffer<double, Space> aparam_{"dptab::batch::aparam"};
  Buffer<double, Space> outputs_{"dptab::batch::outputs"};
};

}  // namespace dptab::potential::detail
