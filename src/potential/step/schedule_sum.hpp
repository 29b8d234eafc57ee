#pragma once

#include <deque>

#include "potential/step/following_schedule.hpp"

namespace dptab::potential::detail {

/// A model's steps as a weighted sum of schedules on one system: one for each term of a linear
/// model, and just one for any other. Each function is as a `Schedule` has it.
template <class Space>
class ScheduleSum {
 public:
  ScheduleSum(const Space& space, const Potential& potential, Workspace<Space>& workspace)
      : terms_(potential.plan()->terms),
        has_default_fparam_(!potential.model().default_fparam().empty()) {
    wanted_.fparams = potential.model().fparams();
    wanted_.aparams = potential.model().aparams();
    if (terms_.empty()) terms_.push_back({potential, 1, {}});
    for (const LinearTerm& term : terms_)
      schedules_.emplace_back(space, *term.potential.plan(), workspace);
  }

  void map_types(const std::vector<std::int32_t>& map) {
    for (std::size_t i = 0; i < terms_.size(); ++i)
      schedules_[i].map_types(terms_[i].types_for(map));
  }

  void prepare(const Space& space, const System<Space>& system, Faults<Space>& faults) {
    for (FollowingSchedule<Space>& schedule : schedules_) schedule.prepare(space, system, faults);
  }
  bool is_prepared_for(const System<Space>& system) const {
    return schedules_.back().is_prepared_for(system);
  }

  /// The numbers of parameters that a step must be given.
  Extras wanted() const { return wanted_; }
  bool needs_fparam() const { return wanted_.fparams > 0 && !has_default_fparam_; }

  /// Of `given`, only the caller's parameters are read; a null `fparam` stands for the default.
  void step(const Space& space, const System<Space>& system, const double* positions,
            const Extras& given, Destinations out) {
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      Extras extras = schedules_[i].extras();
      if (given.fparam != nullptr) extras.fparam = given.fparam;
      extras.fparam_rows = given.fparam_rows;
      extras.aparam = given.aparam;
      out.weight = terms_[i].weight;
      out.add = i > 0;
      schedules_[i].step(space, system, positions, extras, out);
    }
  }

  std::size_t model_bytes() const { return sum_of(&FollowingSchedule<Space>::model_bytes); }
  std::size_t atom_bytes() const { return sum_of(&FollowingSchedule<Space>::atom_bytes); }

 private:
  std::size_t sum_of(std::size_t (FollowingSchedule<Space>::*bytes)() const) const {
    std::size_t sum = 0;
    for (const FollowingSchedule<Space>& schedule : schedules_) sum += (schedule.*bytes)();
    return sum;
  }

  std::vector<LinearTerm> terms_;
  bool has_default_fparam_;
  Extras wanted_{};
  std::deque<FollowingSchedule<Space>> schedules_;
};

}  // namespace dptab::potential::detail
