#pragma once

// Each precision has a source file of its own, since nvcc takes long over these kernels.

#include "core/instantiate.hpp"
#include "potential/descriptors/attention/backward_on_tiles.hpp"
#include "potential/descriptors/attention/forward_on_tiles.hpp"

namespace dptab::potential::detail {

/// Calls `body(tiles)` for the narrowest kernel with room for the channels and a 1 after them.
/// Returns its width, or 0. The checker is slow, and gets only a narrow one.
template <class Body>
static int with_tiles_for(int channels, const Body& body) {
  const auto offer = [&](auto most_channels) {
    constexpr int tiles = most_channels() / tile_columns + 1;
    if (channels >= tiles * tile_columns) return 0;
    body(std::integral_constant<int, tiles>{});
    return tiles * tile_columns;
  };
#ifdef DPTAB_INSTANTIATE_FOR_CHECKER
  return offer(std::integral_constant<int, 16>{});
#else
  if (const int width = offer(std::integral_constant<int, 100>{})) return width;
  return offer(std::integral_constant<int, 128>{});
#endif
}

template <class Space, class Real>
int LayersOnTiles<Space, Real>::width_for(int channels) {
  return has_tiles_for<Space, Real>() ? with_tiles_for(channels, [](auto) {}) : 0;
}

template <class Space, class Real>
void LayersOnTiles<Space, Real>::run([[maybe_unused]] const Space& space,
                                     [[maybe_unused]] TeamGrid grid,
                                     [[maybe_unused]] const TileWork<Real>& work,
                                     [[maybe_unused]] bool backward) {
  if constexpr (has_tiles_for<Space, Real>()) {
    ScratchLayout scratch;
    const ScratchSlot<int> taken = scratch.add<int>(1);
    grid.scratch_bytes = scratch.bytes();
    with_tiles_for(work.rows.rules.channels, [&](auto tiles) {
      constexpr int count = decltype(tiles)::value;
      if (backward) {
        launch(space, "dptab::potential::attention_tiles_backward", grid,
               TileKernel<BackwardOnTiles, Real, count>{work, taken});
      } else {
        launch(space, "dptab::potential::attention_tiles_forward", grid,
               TileKernel<ForwardOnTiles, Real, count>{work, taken});
      }
    });
  }
}

}  // namespace dptab::potential::detail
