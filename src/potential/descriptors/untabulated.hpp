#pragma once

// What the stages without tables share. They embed all slots of a chunk at once, padding included,
// so that the sizes of their matrix products are known on the host.

#include "core/run.hpp"
#include "potential/dense/network.hpp"
#include "potential/descriptors/environment.hpp"
#include "potential/descriptors/stage.hpp"

namespace dptab::potential::detail {

struct ChunkSlot {
  SlotValues values;
  SlotValues derivatives;  ///< of the energy by `values`, but for the path through `inputs`
  std::int32_t type;
  std::int32_t embedded_at;  ///< its row of `inputs` and `embedded`
};

/// The slots of a chunk, as kernels see them.
struct SlotArrays {
  Environment d;
  Chunk chunk;
  ChunkSlot* slots;  ///< (centres, d.slots)
  /// Rows of R[0] and, in concat mode, the type vectors. They lie block by block and then centre by
  /// centre, so that each network's are together. On the way back, the derivatives by them. Null if
  /// the descriptor embeds pairs.
  double* inputs;
  double* embedded;  ///< (rows of inputs, channels); on the way back, the derivatives by those

  KOKKOS_FORCEINLINE_FUNCTION ChunkSlot* slots_of(Index centre) const {
    return slots + centre * d.slots;
  }
  KOKKOS_FORCEINLINE_FUNCTION double* inputs_of(const ChunkSlot& slot) const {
    return inputs + Index{slot.embedded_at} * (1 + d.vectors.inputs);
  }
  KOKKOS_FORCEINLINE_FUNCTION double* channels_of(const ChunkSlot& slot) const {
    return embedded + Index{slot.embedded_at} * d.channels;
  }
  KOKKOS_FORCEINLINE_FUNCTION double* columns_of(const Features<double>& features,
                                                 Index centre) const {
    return features.values + centre * features.columns + d.first_column;
  }
};

/// A descriptor's networks, and the workspace of its slots.
template <class Space>
class ChunkSlots {
 public:
  explicit ChunkSlots(const StageSource& source);

  const Environment& environment() const { return d_; }
  /// The embedding for a centre's type and a block, or for two blocks.
  const DenseNetwork& network(int first, int second) const {
    return networks_[network_of_[first * d_.types + second]];
  }
  /// The most that one row needs in any of the networks.
  Index workspace_per_row() const { return workspace_per_row_; }

  Index bytes_per_centre() const;
  void reserve(int centres);

  SlotArrays arrays(const Chunk& chunk) const {
    return {d_, chunk, slots_.data(), inputs_.data(), embedded_.data()};
  }

  /// Fills in the slots' values and, unless the descriptor embeds pairs, embeds them.
  void forward(const ChunkWork<Space>& work) const;
  /// Once a kernel has left the derivatives in `slots` and `embedded`, writes the chunk's dE/dd.
  void backward(const ChunkWork<Space>& work, bool add) const;

 private:
  int input_width() const { return 1 + d_.vectors.inputs; }

  /// Calls `body(network, its rows)`.
  template <class Body>
  void each_network(const ChunkWork<Space>& work, const Body& body) const;

  Environment d_;
  std::vector<int> first_slot_;
  std::vector<DenseNetwork> networks_;
  std::vector<int> network_of_;  ///< (types, types)
  bool embeds_slots_;
  bool by_centre_;
  Index workspace_per_row_ = 0;
  Buffer<ChunkSlot, Space> slots_{"dptab::untabulated::slots"};
  Buffer<double, Space> inputs_{"dptab::untabulated::inputs"};
  Buffer<double, Space> embedded_{"dptab::untabulated::embedded"};
  Buffer<double, Space> workspace_{"dptab::untabulated::layers"};
};

}  // namespace dptab::potential::detail
