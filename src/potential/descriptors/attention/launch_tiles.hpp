#pragma once

// Each precision has a source file of its own, since nvcc takes long over these kernels.

#include "core/instantiate.hpp"
#include "potential/descriptors/attention/backward_on_tiles.hpp"
#include "potential/descriptors/attention/forward_on_tiles.hpp"
#include "potential/descriptors/attention/tile_kernel.hpp"

namespace dptab::potential::detail {

template <int Tiles>
using TileCount = std::integral_constant<int, Tiles>;

/// Calls `body(tiles)` for the first of `Tiles` with room for the values and a 1 after them.
/// Returns its width, or 0.
template <int... Tiles, class Body>
static int with_narrowest(int values, const Body& body) {
  int width = 0;
  const auto offer = [&](auto tiles) {
    if (width > 0 || values >= tiles() * tile_columns) return;
    width = tiles() * tile_columns;
    body(tiles);
  };
  (offer(TileCount<Tiles>{}), ...);
  return width;
}

/// The widths that there are kernels for, in tiles. The checker is slow, and gets narrow ones.
template <class Space, class Real>
struct TileWidths {
#ifdef DPTAB_INSTANTIATE_FOR_CHECKER
  static constexpr int usual = 3;
  static constexpr int widest = 3;
  static constexpr int few_functions = 2;
  static constexpr int more_functions = 2;
#else
  static constexpr int usual = 13;   ///< for 100 channels
  static constexpr int widest = 17;  ///< for 128
  /// A first layer's reduced input, only with the usual width.
  static constexpr int few_functions = std::is_same_v<Real, float> ? 4 : 5;
  static constexpr int more_functions = 8;
#endif
};

template <class Space, class Real>
int LayersOnTiles<Space, Real>::width_for(int channels) {
  using Widths = TileWidths<Space, Real>;
  if (!has_tiles_for<Space, Real>()) return 0;
  return with_narrowest<Widths::usual, Widths::widest>(channels, [](auto) {});
}

template <class Space, class Real>
int LayersOnTiles<Space, Real>::reduced_width_for(int channels, int functions) {
  using Widths = TileWidths<Space, Real>;
  if (width_for(channels) != Widths::usual * tile_columns) return 0;
  return with_narrowest<Widths::few_functions, Widths::more_functions>(functions, [](auto) {});
}

template <class Pass, class Space, class Real>
void launch_tiles(const Space& space, const char* label, TeamGrid grid,
                  const TileWork<Real>& work) {
  using Widths = TileWidths<Space, Real>;
  ScratchLayout scratch;
  const ScratchSlot<int> taken = scratch.add<int>(1);
  grid.scratch_bytes = scratch.bytes();
  const auto first_layer = [&] {
    if (work.reduced_width == 0) return;
    with_narrowest<Widths::few_functions, Widths::more_functions>(
        work.reduced_width - 1, [&](auto tiles) {
          using Kernel = TileKernel<Pass, Real, decltype(tiles)::value, Widths::usual>;
          launch(space, label, grid, Kernel{work, taken, 0, 1});
        });
  };
  const int begin = work.reduced_width > 0 ? 1 : 0;
  const int end = work.rows.rules.layers;
  if (!Pass::reversed) first_layer();
  with_narrowest<Widths::usual, Widths::widest>(work.rows.rules.channels, [&](auto tiles) {
    using Kernel = TileKernel<Pass, Real, decltype(tiles)::value, decltype(tiles)::value>;
    if (begin < end) launch(space, label, grid, Kernel{work, taken, begin, end});
  });
  if (Pass::reversed) first_layer();
}

template <class Space, class Real>
void LayersOnTiles<Space, Real>::run([[maybe_unused]] const Space& space,
                                     [[maybe_unused]] TeamGrid grid,
                                     [[maybe_unused]] const TileWork<Real>& work,
                                     [[maybe_unused]] bool backward) {
  if constexpr (has_tiles_for<Space, Real>()) {
    if (backward) {
      launch_tiles<BackwardOnTiles>(space, "dptab::potential::attention_backward", grid, work);
    } else {
      launch_tiles<ForwardOnTiles>(space, "dptab::potential::attention_forward", grid, work);
    }
  }
}

}  // namespace dptab::potential::detail
