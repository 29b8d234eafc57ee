#include "potential/step/schedule.hpp"

#include "core/instantiate.hpp"
#include "core/run.hpp"
#include "potential/step/fitting_input.hpp"

namespace dptab::potential::detail {

template <class Space>
Schedule<Space>::Schedule(const Space& space, const Plan& plan, Workspace<Space>& workspace)
    : workspace_(workspace),
      options_(plan.options),
      method_(plan.method),
      is_tensor_(plan.model->tensor_size() > 0),
      constants_(space),
      rules_(upload_slot_rules(*plan.model, plan.report.table_distance, constants_)),
      extras_(upload_extras(*plan.model, constants_)),
      energy_bias_(constants_.put("dptab::energy_bias", energy_constants(*plan.model))),
      grouping_(plan, constants_) {
  const PairPotential pair_table = upload_pair_potential(*plan.model, constants_);
  if (method_ != Method::plain && !pair_table.alone)
    passes_.push_back(is_tensor_ ? make_tensor_pass<Space>(plan, constants_)
                                 : make_staged_pass<Space>(plan, constants_));
  if (method_ != Method::products && !pair_table.alone)
    passes_.push_back(make_plain_pass<Space>(plan, energy_bias_, pair_table, constants_));
  if (vacuum_varies(*plan.model))
    passes_.push_back(make_vacuum_pass<Space>(*plan.model, constants_));
  if (plan.model->pair_table) passes_.push_back(make_pair_table_pass<Space>(pair_table));
  const typename Workspace<Space>::Arrays::Loan loan(workspace.chunk, this);
  for (int i = 0; i < Replay<Space>::branches && i < grouping_.groups(); ++i)
    multipliers_.emplace_back(space);
}

template <class Space>
int Schedule<Space>::chunk_size(const Space& space) const {
  Index most = options_.chunk_atoms;
  if (most == 0) {
    // A GPU wants centres enough to fill it, and a CPU enough to pay for reading the fitting nets.
    // Without tables the embeddings cost more than those, and gain from staying in the cache.
    const Index teams = teams_at_once(space);
    most = SpaceTraits<Space>::uses_teams ? 192 * teams
           : method_ == Method::products  ? 32 * teams
                                          : std::max<Index>(512, 64 * teams);
  }
  Index bytes_per_centre = ChunkBuffers<Space>::bytes_per_centre(rules_.capacity, rules_.blocks);
  for (const auto& pass : passes_) bytes_per_centre += pass->bytes_per_centre();
  // A CPU gains nothing from a chunk that is far beyond its caches, as attention's would be.
  const bool small = !SpaceTraits<Space>::uses_teams && options_.chunk_atoms == 0;
  const Index most_bytes = std::min<Index>(1400, small ? 64 * teams_at_once(space) : 1400) << 20;
  most = std::clamp<Index>(most_bytes / bytes_per_centre, 1, most);
  const Index total = std::max<Index>(grouping_.centres(), 1);
  return static_cast<int>(divide_up(total, divide_up(total, most)));
}

template <class Space>
void Schedule<Space>::prepare(const Space& space, const System<Space>& system,
                              Faults<Space>& faults) {
  version_.reset();
  grouping_.sort(space, system, faults.words());
  if (!system.frames().is_batch()) faults.stop_at_fault(space, system.atoms());
  ++workspace_.version;
  reserve(space, system, faults.words());
  version_ = system.version();
}

template <class Space>
void Schedule<Space>::reserve(const Space& space, const System<Space>& system,
                              StatusWords* status) {
  replay_.forget();
  sums_ = workspace_.sums.reserve(system.atoms(), system.centres(), status);
  sums_.frames = system.frames();
  const typename Workspace<Space>::Arrays::Loan loan(workspace_.chunk, this);
  const int centres = chunk_size(space);
  largest_chunk_ = chunk_buffers_.reserve(rules_.capacity, rules_.blocks, centres);
  largest_chunk_.frames = system.frames();
  largest_chunk_.atom_types = grouping_.types();
  for (const auto& pass : passes_) pass->reserve(space, centres);
  workspace_version_ = workspace_.version;
}

template <class Space>
void Schedule<Space>::launch_step(const Space& space, const System<Space>& system,
                                  const double* positions, const Extras& extras,
                                  const Destinations& out) const {
  const Placement placement = system.placement(positions, grouping_.types());
  StepWork<Space> step{extras, sums_, replay_, multipliers_};
  if (out.atom_virial == nullptr) step.sums.virial = {};
  step.sums.descriptors = out.descriptors;
  // The terms of a linear model share the closest pair of its training, and the first counts it.
  SlotRules rules = rules_;
  if (out.add) rules.trained_squared = 0;
  begin_step(space, placement, system.types(), energy_bias_, extras, step.sums);
  for (Index begin = 0; begin < grouping_.centres(); begin += largest_chunk_.centres) {
    const Index end = std::min(begin + largest_chunk_.centres, grouping_.centres());
    Chunk chunk = largest_chunk_;
    chunk.atoms = grouping_.atoms() + begin;
    chunk.centres = static_cast<int>(end - begin);
    select_neighbours(space, rules, system.list(), placement, chunk, sums_.status);
    const ChunkWork<Space> work{space, multipliers_[0], chunk, grouping_.of_chunk(begin, end)};
    for (const auto& pass : passes_) pass->run(work, step);
    if (is_tensor_) {
      check_tensors(space, chunk, step.sums);
    } else {
      scatter_gradients(space, chunk, step.sums);
    }
  }
  finish_step(space, step.sums, workspace_.sums.partials(), out);
}

template <class Space>
void Schedule<Space>::step(const Space& space, const System<Space>& system, const double* positions,
                           const Extras& extras, const Destinations& out) {
  // Another model may have grown the arrays since. They are large enough, so this only finds them.
  if (workspace_version_ != workspace_.version) reserve(space, system, sums_.status);
  const auto launch_on = [&](const Space& instance) {
    launch_step(instance, system, positions, extras, out);
  };
  // With more than one chunk, the launches hide behind the kernels.
  if (!options_.replay || grouping_.centres() > largest_chunk_.centres) return launch_on(space);
  // A key tells neither of descriptors nor of the rows of fparam, which only a batch has.
  if (system.frames().is_batch()) return launch_on(space);
  const StepKey key{
      positions,  extras.fparam, extras.aparam,   out.energy,
      out.forces, out.virial,    out.atom_energy, is_tensor_ ? out.atom_tensor : out.atom_virial};
  replay_.run(space, key, launch_on);
}

#define DPTAB_INSTANTIATE(Space) template class Schedule<Space>;
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
