#pragma once

#include "core/buffer.hpp"
#include "potential/neighbours/chunk.hpp"

namespace dptab::potential::detail {

template <class Space>
class ChunkBuffers {
 public:
  static Index bytes_per_centre(int slots, int blocks) {
    return slots * Index{sizeof(Neighbour) + 3 * sizeof(double)} +
           (blocks + 3) * Index{sizeof(std::int32_t)};
  }

  /// Returns a chunk of `centres`, but for its atoms.
  Chunk reserve(int slots, int blocks, int centres) {
    const Index all = Index{centres} * slots;
    return {nullptr,
            centres,
            slots,
            blocks,
            neighbours_.reserve(all),
            starts_.reserve(Index{centres} * (blocks + 2)),
            gradients_.reserve(3 * all),
            close_centres_.reserve(centres)};
  }

 private:
  Buffer<Neighbour, Space> neighbours_{"dptab::chunk::neighbours"};
  Buffer<std::int32_t, Space> starts_{"dptab::chunk::starts"};
  Buffer<double, Space> gradients_{"dptab::chunk::gradients"};
  Buffer<std::int32_t, Space> close_centres_{"dptab::chunk::close_centres"};
};

}  // namespace dptab::potential::detail
