#pragma once

#include "core/constants.hpp"
#include "potential/neighbours/chunk_buffers.hpp"
#include "potential/neighbours/select.hpp"
#include "potential/step/chunk_pass.hpp"
#include "potential/step/grouping.hpp"
#include "potential/step/workspace.hpp"

namespace dptab::potential::detail {

/// One model's steps on a system: the only loop over chunks.
template <class Space>
class Schedule {
 public:
  /// Copies the model to the device. Blocks.
  Schedule(const Space& space, const Plan& plan, Workspace<Space>& workspace);

  /// The model's type for each of the system's: one of its own, `no_type` or `unknown_type`. At
  /// first they are the same. `prepare` must follow.
  void map_types(const std::vector<std::int32_t>& map) {
    version_.reset();
    grouping_.map_types(map);
  }

  /// Groups the system's centres and makes room for its steps. Blocks.
  void prepare(const Space& space, const System<Space>& system, Faults<Space>& faults);
  bool is_prepared_for(const System<Space>& system) const { return version_ == system.version(); }

  /// With the model's default fparam, if it has one, and no aparam.
  const Extras& extras() const { return extras_; }

  /// Ordered on `space`; neither blocks nor allocates.
  void step(const Space& space, const System<Space>& system, const double* positions,
            const Extras& extras, const Destinations& out);

  std::size_t model_bytes() const { return constants_.bytes(); }
  std::size_t atom_bytes() const { return grouping_.bytes(); }

 private:
  int chunk_size(const Space& space) const;
  void reserve(const Space& space, const System<Space>& system, StatusWords* status);
  void launch_step(const Space& space, const System<Space>& system, const double* positions,
                   const Extras& extras, const Destinations& out) const;

  Workspace<Space>& workspace_;
  Options options_;
  Method method_;
  bool is_tensor_;
  Constants<Space> constants_;
  SlotRules rules_;
  Extras extras_;
  const double* energy_bias_;  ///< (types)
  Grouping<Space> grouping_;
  std::vector<PassPointer<Space>> passes_;
  std::vector<Multiplier<Space>> multipliers_;

  std::optional<std::uint64_t> version_;  ///< of the system that `prepare` has finished with
  std::uint64_t workspace_version_ = 0;   ///< at which the pointers below were taken
  ChunkBuffers<Space> chunk_buffers_;
  Chunk largest_chunk_{};
  Sums sums_{};
  Replay<Space> replay_;
};

}  // namespace dptab::potential::detail
