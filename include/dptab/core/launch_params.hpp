#pragma once

namespace dptab {

/// How a descriptor kernel spreads its work over a GPU.
enum class Shape {
  automatic,   ///< the fastest for the extents at hand
  waves,       ///< waves work on their own, with no team barrier
  tiled,       ///< several waves share an atom and take its neighbours in uniform barrier tiles
  contracted,  ///< sums over channels are taken once per atom and table row, not per neighbour
  channels,    ///< a lane per channel takes all of an atom's few neighbours
};

/// The caller's choice of launch parameters; 0 leaves one to the library. CPU spaces ignore them.
struct LaunchParams {
  Shape shape = Shape::automatic;
  int team_size = 0;         ///< threads per team, a multiple of the wave size
  int lanes_per_item = 0;    ///< lanes that share a neighbour or row, a power of two
  int items_per_thread = 0;  ///< for kernels that offer a choice

  constexpr bool operator==(const LaunchParams& other) const {
    return shape == other.shape && team_size == other.team_size &&
           lanes_per_item == other.lanes_per_item && items_per_thread == other.items_per_thread;
  }
};

}  // namespace dptab
