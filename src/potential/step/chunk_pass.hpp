#pragma once

#include "core/replay.hpp"
#include "potential/descriptors/stage.hpp"
#include "potential/pair_table/pair_potential.hpp"
#include "potential/step/sums.hpp"

namespace dptab::potential::detail {

/// What one step hands to every pass over a chunk.
template <class Space>
struct StepWork {
  Extras extras;
  Sums sums;
  const Replay<Space>& replay;
  const std::vector<Multiplier<Space>>& multipliers;  ///< one for each branch of the replay
};

/// One share of a model's work on a chunk whose neighbours are selected. Together the passes give
/// each centre its energy, and each of its neighbours dE/dd; or they give it its tensor.
template <class Space>
class ChunkPass {
 public:
  virtual ~ChunkPass() = default;

  /// As for a `DescriptorStage`.
  virtual Index bytes_per_centre() const = 0;
  virtual void reserve(const Space& space, int centres) = 0;

  /// Ordered on the work's space; neither blocks nor allocates.
  virtual void run(const ChunkWork<Space>& work, const StepWork<Space>& step) const = 0;
};

template <class Space>
using PassPointer = std::unique_ptr<ChunkPass<Space>>;

/// The descriptors' stages and the fitting nets, for all centres.
template <class Space>
PassPointer<Space> make_staged_pass(const Plan& plan, Uploader& uploader);

/// The same for a dipole or a polarizability.
template <class Space>
PassPointer<Space> make_tensor_pass(const Plan& plan, Uploader& uploader);

/// The plain form: for the centres that the tables do not reach, or for all without tables. It
/// replaces their energies, to which it adds `energy_bias` (types), and their gradients, or their
/// tensors. It leaves out the centres where `pair_table` has taken over.
template <class Space>
PassPointer<Space> make_plain_pass(const Plan& plan, const double* energy_bias,
                                   const PairPotential& pair_table, Uploader& uploader);

/// Subtracts what the fitting nets give for a descriptor of zeros, where that depends on
/// parameters.
template <class Space>
PassPointer<Space> make_vacuum_pass(const Model& model, Uploader& uploader);

/// Mixes a pair table into what the passes before it have left.
template <class Space>
PassPointer<Space> make_pair_table_pass(const PairPotential& table);

}  // namespace dptab::potential::detail
