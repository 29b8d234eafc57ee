#pragma once

#include "core/run.hpp"
#include "potential/step/schedule.hpp"
#include "potential/tables/plans_by_types.hpp"

namespace dptab::potential::detail {

struct MarkType {
  const std::int32_t* types;
  int count;
  std::uint64_t* present;  ///< (count)

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Team& team, Index atom) const {
    const std::int32_t type = types[atom];
    if (type >= 0 && type < count) team.store_relaxed(present + type, 1);
  }
};

/// A `Schedule` that is made anew when its system has a type that its tables are not for. For a
/// plan that serves all types from the start, it is only that schedule.
template <class Space>
class FollowingSchedule {
 public:
  FollowingSchedule(const Space& space, const Plan& plan, Workspace<Space>& workspace)
      : workspace_(workspace), plans_(plan.by_types), types_(plan.model->types()) {
    if (!plans_) schedule_ = std::make_unique<Schedule<Space>>(space, plan, workspace);
  }

  void map_types(const std::vector<std::int32_t>& map) {
    map_ = map;
    if (schedule_) schedule_->map_types(map);
  }

  /// Blocks, and builds tables if it has to.
  void prepare(const Space& space, const System<Space>& system, Faults<Space>& faults) {
    if (plans_ && !(schedule_ && serves(*plan_, TypeSet(types_, true)))) follow(space, system);
    schedule_->prepare(space, system, faults);
  }
  bool is_prepared_for(const System<Space>& system) const {
    return schedule_ && schedule_->is_prepared_for(system);
  }

  /// These two need `prepare` first.
  const Extras& extras() const { return schedule_->extras(); }
  void step(const Space& space, const System<Space>& system, const double* positions,
            const Extras& extras, const Destinations& out) {
    schedule_->step(space, system, positions, extras, out);
  }

  std::size_t model_bytes() const { return schedule_ ? schedule_->model_bytes() : 0; }
  std::size_t atom_bytes() const { return schedule_ ? schedule_->atom_bytes() : 0; }

 private:
  /// The model's types among all atoms, since a ghost's matters as much as a centre's.
  TypeSet types_of(const Space& space, const System<Space>& system) {
    const auto count = static_cast<int>(map_.size());
    std::vector<std::uint64_t> present(count);
    run_items(space, "dptab::potential::mark_types", system.atoms(),
              MarkType{system.types(), count, present_.zeros(space, count)});
    download(space, present_.data(), count, present.data());
    TypeSet types(types_);
    for (int given = 0; given < count; ++given) {
      if (present[given] != 0 && map_[given] >= 0) types[map_[given]] = true;
    }
    return types;
  }

  void follow(const Space& space, const System<Space>& system) {
    const TypeSet types = types_of(space, system);
    if (schedule_ && serves(*plan_, types)) return;
    workspace_.chunk.forget(schedule_.get());
    schedule_.reset();
    plan_.reset();
    plan_ = plans_->serving(types);
    schedule_ = std::make_unique<Schedule<Space>>(space, *plan_, workspace_);
    schedule_->map_types(map_);
  }

  Workspace<Space>& workspace_;
  std::shared_ptr<PlansByTypes> plans_;
  int types_;
  std::vector<std::int32_t> map_;  ///< `map_types` must come before `prepare`
  std::shared_ptr<const Plan> plan_;
  std::unique_ptr<Schedule<Space>> schedule_;
  Buffer<std::uint64_t, Space> present_{"dptab::schedule::types_present"};
};

}  // namespace dptab::potential::detail
