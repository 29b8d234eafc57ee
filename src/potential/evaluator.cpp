#include <deque>
#include <dptab/core/argument_check.hpp>
#include <dptab/potential/evaluator.hpp>

#include "core/instantiate.hpp"
#include "potential/members.hpp"
#include "potential/step/schedule_sum.hpp"

namespace dptab::potential {

namespace {

template <class Array>
double* optional_output(detail::ArgumentCheck& check, const char* name, const Array& array,
                        std::initializer_list<Index> extents) {
  if (array.given()) check.output(name, array, extents);
  return array.data();
}

/// `extras` with the caller's aparam.
template <class Array>
detail::Extras with_aparam(detail::ArgumentCheck& check, detail::Extras extras, const Array& aparam,
                           Index centres) {
  if (aparam.size() > 0 || extras.aparams * centres > 0) {
    check.input("aparam", aparam, {centres, extras.aparams});
    extras.aparam = aparam.data();
  }
  return extras;
}

/// Puts the outputs of a tensor model into `out`, and refuses those that `model` does not have.
/// `tensor` are the extents of the sums.
template <class AnyOutputs>
void add_tensor_outputs(const char* name, detail::ArgumentCheck& check, const Model& model,
                        const AnyOutputs& outputs, std::initializer_list<Index> tensor,
                        Index centres, detail::Destinations& out) {
  const int size = model.tensor_size();
  if (size == 0) {
    if (outputs.tensor.given() || outputs.atom_tensor.given())
      detail::fail(name, "an energy model has no tensor");
    return;
  }
  if (outputs.energy.given() || outputs.atom_energy.given()) require_energy(name, model);
  if (outputs.forces.given() || outputs.virial.given() || outputs.atom_virial.given())
    detail::refuse_derivatives(name, model);
  out.virial = optional_output(check, "tensor", outputs.tensor, tensor);
  out.atom_tensor = optional_output(check, "atom_tensor", outputs.atom_tensor, {centres, size});
  out.virial_size = size;
}

}  // namespace

template <class Space>
struct Evaluator<Space>::Parts {
  Parts(const Space& space, const char* name, const std::vector<Potential>& potentials)
      : members(potentials), cutoff(detail::demands_of(name, members).cutoff), faults(space, 0) {
    for (const Potential& member : members) schedules.emplace_back(space, member, workspace);
  }

  void prepare_members(const Space& space) {
    is_ready = false;
    for (detail::ScheduleSum<Space>& schedule : schedules) schedule.prepare(space, system, faults);
    is_ready = true;
  }

  detail::ScheduleSum<Space>& prepared(const char* name, int member, bool for_batch) {
    detail::check_member(name, member, members.size());
    if (!is_ready || !schedules[member].is_prepared_for(system) ||
        system.frames().is_batch() != for_batch) {
      detail::fail(name, for_batch ? "prepare_batch" : "prepare",
                   " has not been called, or has failed");
    }
    return schedules[member];
  }

  std::vector<Potential> members;
  double cutoff;
  /// A member that fails to grow the workspace takes it from the others too.
  bool is_ready = false;
  detail::Faults<Space> faults;
  detail::System<Space> system;
  detail::Workspace<Space> workspace;
  std::deque<detail::ScheduleSum<Space>> schedules;
};

template <class Space>
Evaluator<Space>::Evaluator(const Space& space, const Potential& potential)
    : Evaluator(space, std::vector{potential}) {}

template <class Space>
Evaluator<Space>::Evaluator(const Space& space, const std::vector<Potential>& members,
                            const MemberTypes& types)
    : parts_(std::make_unique<Parts>(space, "dptab::potential::Evaluator", members)) {
  map_types(types);
}

template <class Space>
Evaluator<Space>::~Evaluator() = default;
template <class Space>
Evaluator<Space>::Evaluator(Evaluator&&) noexcept = default;
template <class Space>
Evaluator<Space>& Evaluator<Space>::operator=(Evaluator&&) noexcept = default;

template <class Space>
void Evaluator<Space>::map_types(const MemberTypes& types) {
  Parts& p = *parts_;
  const MemberTypes maps = detail::types_of("dptab::potential::map_types", p.members, types);
  p.faults.set_types(static_cast<int>(maps[0].size()));
  for (std::size_t m = 0; m < maps.size(); ++m) p.schedules[m].map_types(maps[m]);
}

template <class Space>
void Evaluator<Space>::prepare(const Space& space, const In<std::int32_t, 1, Space>& types,
                               const NeighbourList<MemorySpace>& list) {
  const char* name = "dptab::potential::prepare";
  const detail::Region region(name);
  Parts& p = *parts_;
  p.system.use_list(space, name, types, list, p.faults);
  p.prepare_members(space);
}

template <class Space>
void Evaluator<Space>::prepare(const Space& space, const In<std::int32_t, 1, Space>& types,
                               const In<double, 2, Space>& positions, const Cell& cell,
                               double skin) {
  const char* name = "dptab::potential::prepare";
  const detail::Region region(name);
  Parts& p = *parts_;
  p.system.find_neighbours(space, name, types, positions, cell, p.cutoff, skin, p.faults);
  p.prepare_members(space);
}

template <class Space>
void Evaluator<Space>::compute(const Space& space, const Inputs<MemorySpace>& inputs,
                               const Outputs<MemorySpace>& outputs, int member) {
  const char* name = "dptab::potential::compute";
  const detail::Region region(name);
  Parts& p = *parts_;
  detail::ScheduleSum<Space>& schedule = p.prepared(name, member, false);
  const Index atoms = p.system.atoms();
  const Index centres = p.system.centres();
  detail::Extras extras = schedule.wanted();
  detail::ArgumentCheck check(name);
  check.input("positions", inputs.positions, {atoms, 3});
  if (inputs.fparam.size() > 0 || schedule.needs_fparam()) {
    check.input("fparam", inputs.fparam, {extras.fparams});
    extras.fparam = inputs.fparam.data();
  }
  extras = with_aparam(check, extras, inputs.aparam, centres);
  detail::Destinations out{optional_output(check, "energy", outputs.energy, {}),
                           optional_output(check, "forces", outputs.forces, {atoms, 3}),
                           optional_output(check, "virial", outputs.virial, {3, 3}),
                           optional_output(check, "atom_energy", outputs.atom_energy, {centres}),
                           optional_output(check, "atom_virial", outputs.atom_virial, {atoms, 9})};
  const Model& model = p.members[member].model();
  add_tensor_outputs(name, check, model, outputs, {model.tensor_size()}, centres, out);
  schedule.step(space, p.system, inputs.positions.data(), extras, out);
}

template <class Space>
Status Evaluator<Space>::check(const Space& space) {
  if (parts_->system.frames().is_batch())
    detail::fail("dptab::potential::check", "after prepare_batch, call check_batch");
  return parts_->faults.check(space, parts_->system.atoms());
}

template <class Space>
void Evaluator<Space>::prepare_batch(const Space& space, const In<std::int32_t, 1, Space>& types,
                                     const In<double, 2, Space>& positions, const Frames& frames,
                                     double skin) {
  const char* name = "dptab::potential::prepare_batch";
  const detail::Region region(name);
  Parts& p = *parts_;
  p.system.find_neighbours(space, name, types, positions, frames, p.cutoff, skin, p.faults);
  p.prepare_members(space);
}

template <class Space>
void Evaluator<Space>::compute_batch(const Space& space, const BatchInputs<MemorySpace>& inputs,
                                     const BatchOutputs<MemorySpace>& outputs, int member) {
  const char* name = "dptab::potential::compute_batch";
  const detail::Region region(name);
  Parts& p = *parts_;
  detail::ScheduleSum<Space>& schedule = p.prepared(name, member, true);
  const Index atoms = p.system.atoms();
  const Index frames = p.system.frames().count;
  detail::Extras extras = schedule.wanted();
  detail::ArgumentCheck check(name);
  check.input("positions", inputs.positions, {atoms, 3});
  if (inputs.fparam.size() > 0 || (schedule.needs_fparam() && frames > 0)) {
    const Index rows = inputs.fparam.extent(0) == 1 ? 1 : frames;
    check.input("fparam", inputs.fparam, {rows, extras.fparams});
    extras.fparam = inputs.fparam.data();
    if (rows > 1) extras.fparam_rows = p.system.frames();
  }
  extras = with_aparam(check, extras, inputs.aparam, atoms);
  detail::Destinations out{optional_output(check, "energy", outputs.energy, {frames}),
                           optional_output(check, "forces", outputs.forces, {atoms, 3}),
                           optional_output(check, "virial", outputs.virial, {frames, 9}),
                           optional_output(check, "atom_energy", outputs.atom_energy, {atoms}),
                           optional_output(check, "atom_virial", outputs.atom_virial, {atoms, 9})};
  const Model& model = p.members[member].model();
  add_tensor_outputs(name, check, model, outputs, {frames, model.tensor_size()}, atoms, out);
  if (outputs.descriptors.given()) {
    const Potential& potential = p.members[member];
    if (!detail::gives_descriptors(potential))
      detail::fail(name, "descriptors need a potential from descriptors_of");
    const Index columns = descriptor_columns(potential.model());
    check.output("descriptors", outputs.descriptors, {atoms, columns});
    out.descriptors = {outputs.descriptors.data(), columns};
  }
  schedule.step(space, p.system, inputs.positions.data(), extras, out);
}

template <class Space>
BatchStatus Evaluator<Space>::check_batch(const Space& space) {
  Parts& p = *parts_;
  p.prepared("dptab::potential::check_batch", 0, true);
  return p.faults.check_frames(space, p.system.layout());
}

template <class Space>
typename Evaluator<Space>::Footprint Evaluator<Space>::footprint() const {
  const Parts& p = *parts_;
  Footprint bytes{0, p.workspace.chunk.bytes(),
                  p.system.atom_bytes() + p.faults.bytes() + p.workspace.sums.bytes(),
                  p.system.list_bytes()};
  for (const detail::ScheduleSum<Space>& schedule : p.schedules) {
    bytes.model += schedule.model_bytes();
    bytes.atoms += schedule.atom_bytes();
  }
  return bytes;
}

#define DPTAB_INSTANTIATE(Space) template class Evaluator<Space>;
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential
