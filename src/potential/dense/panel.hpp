#pragma once

// The left factor of a team's products, in scratch: some tiles of rows by one block of columns for
// each squad. A float is the sum of two 16-bit floats, times a power of two that its row has in its
// block. So a row's accuracy depends neither on its magnitude nor on other rows.

#include "core/integer_math.hpp"
#include "potential/dense/half_split.hpp"
#include "potential/dense/patch.hpp"

namespace dptab::potential::detail {

struct PanelSlots {
  ScratchSlot<TileShare> parts;        ///< (block, tile, step, high or low, thread)
  ScratchSlot<Pack<float, 2>> scales;  ///< (block, tile, pair of rows)
};

inline PanelSlots add_panel(ScratchLayout& scratch, int blocks, int tiles) {
  return {scratch.add<TileShare>(blocks * tiles * steps_per_block * 2 * block_columns),
          scratch.add<Pack<float, 2>>(blocks * tiles * half_tile)};
}

template <int Tiles, class Team>
class Panel {
 public:
  KOKKOS_FORCEINLINE_FUNCTION Panel(const PatchPlace<Team>& place, const PanelSlots& slots)
      : team_(place.team), place_(place), slots_(slots) {}

  /// Makes `values` the squad's block of a tile. The whole wave calls it.
  KOKKOS_FORCEINLINE_FUNCTION void put(int tile, const Patch& values) const {
    const auto larger = [](float a, float b) { return fmaxf(a, b); };
    float largest[2] = {smallest_half_scaled, smallest_half_scaled};
    Patch::each([&](int i) {
      largest[Patch::half_of(i)] = larger(largest[Patch::half_of(i)], fabsf(values[i]));
    });
    Pack<float, 2> scales;
    float inverses[2];
    DPTAB_UNROLL
    for (int half = 0; half < 2; ++half) {
      const HalfScale found(wave_reduce(team_, largest[half], larger, 4));
      scales[half] = found.scale;
      inverses[half] = found.inverse;
    }
    if (place_.member() % 4 == 0)
      team_.scratch(slots_.scales).store(scale_index(place_.squad(), tile), scales);
    DPTAB_UNROLL
    for (int step = 0; step < steps_per_block; ++step) {
      TileShare high;
      TileShare low;
      DPTAB_UNROLL
      for (int i = 0; i < 4; ++i) {
        const float first = values.pieces[step][i % 2][i / 2 * 2] * inverses[i % 2];
        const float second = values.pieces[step][i % 2][i / 2 * 2 + 1] * inverses[i % 2];
        const SplitPair parts(first, second);
        high[i] = parts.high;
        low[i] = parts.low;
      }
      store(tile, step, 0, high);
      store(tile, step, 1, low);
    }
  }

  /// Keeps a patch where this thread will `put` its next one. Registers cannot be indexed, so this
  /// lets the work between two products be a loop over tiles, compiled once.
  KOKKOS_FORCEINLINE_FUNCTION void park(int tile, const Patch& values) const {
    Patch::each_piece(
        [&](int step, int half) { store(tile, step, half, values.pieces[step][half]); });
  }

  KOKKOS_FORCEINLINE_FUNCTION void park(const Patch (&values)[Tiles]) const {
    DPTAB_UNROLL
    for (int tile = 0; tile < Tiles; ++tile) park(tile, values[tile]);
  }

  KOKKOS_FORCEINLINE_FUNCTION Patch parked(int tile) const {
    Patch values;
    Patch::each_piece([&](int step, int half) {
      values.pieces[step][half] = bit_cast<Patch::Piece>(load(place_.squad(), tile, step, half));
    });
    return values;
  }

  /// Adds the product of the panel's first `blocks` blocks and the weights to `sums`. `before`
  /// counts the squares of one block by one block that come before those in `weights`. The whole
  /// wave calls it.
  KOKKOS_FORCEINLINE_FUNCTION void multiply_add(const TileShare* weights, int before, int blocks,
                                                Patch (&sums)[Tiles]) const {
    const TileShare* next = weights + before * Index{steps_per_block * per_step} + place_.member();
    if constexpr (Tiles == 1) return multiply_few(next, blocks, sums[0]);
    // Each step's weights are fetched during the step before. The two `wave_sync` share no data:
    // they keep the compiler from putting those loads off until their use.
    StepWeights first = fetch(next);
    DPTAB_NO_UNROLL
    for (int block = 0; block < blocks; ++block) {
      Products products[Tiles] = {};
      const StepWeights second = fetch(next + per_step);
      team_.wave_sync();
      DPTAB_UNROLL
      for (int tile = 0; tile < Tiles; ++tile) multiply_step(block, tile, 0, first, products[tile]);
      next += steps_per_block * per_step;
      if (block + 1 < blocks) first = fetch(next);
      team_.wave_sync();
      DPTAB_UNROLL
      for (int tile = 0; tile < Tiles; ++tile) {
        multiply_step(block, tile, 1, second, products[tile]);
        add_scaled(block, tile, products[tile], sums[tile]);
      }
    }
  }

 private:
  using StepWeights = Pack<TileShare, tiles_per_block>;
  using Products = Pack<Pack<float, 4>, tiles_per_block>;
  static constexpr int per_step = tiles_per_block * block_columns;

  KOKKOS_FORCEINLINE_FUNCTION StepWeights fetch(const TileShare* first) const {
    StepWeights weights;
    DPTAB_UNROLL
    for (int n = 0; n < tiles_per_block; ++n)
      weights[n] = team_.template load<TileShare>(first + n * block_columns);
    return weights;
  }

  /// With one tile a team has its unit to itself, and only the wait for weights counts. So those of
  /// two blocks are always on their way.
  KOKKOS_FORCEINLINE_FUNCTION void multiply_few(const TileShare* next, int blocks,
                                                Patch& sums) const {
    constexpr int steps = 2 * steps_per_block;
    StepWeights fetched[steps];
    DPTAB_UNROLL
    for (int i = 0; i < steps; ++i) fetched[i] = fetch(next + i * per_step);
    DPTAB_NO_UNROLL
    for (int first = 0; first < blocks; first += 2) {
      next += steps * per_step;
      Products products{};
      DPTAB_UNROLL
      for (int i = 0; i < steps; ++i) {
        const int block = first + i / steps_per_block;
        team_.wave_sync();
        multiply_step(block, 0, i % steps_per_block, fetched[i], products);
        if (first + 2 < blocks) fetched[i] = fetch(next + i * per_step);
        if ((i + 1) % steps_per_block != 0) continue;
        add_scaled(block, 0, products, sums);
        products = {};
      }
    }
  }

  /// The product of the two low parts is too small to count.
  KOKKOS_FORCEINLINE_FUNCTION void multiply_step(int block, int tile, int step,
                                                 const StepWeights& weights,
                                                 Products& products) const {
    const TileShare high = load(block, tile, step, 0);
    const TileShare low = load(block, tile, step, 1);
    DPTAB_UNROLL
    for (int term = 0; term < 3; ++term) {
      DPTAB_UNROLL
      for (int n = 0; n < tiles_per_block; ++n) {
        const int part = term == 1 ? 2 : 0;
        const Pack<HalfPair, 2> right{{weights[n][part], weights[n][part + 1]}};
        multiply_add_tile(team_, term == 0 ? low : high, right, products[n]);
      }
    }
  }

  /// A matrix unit rounds towards zero, which would add up over a long sum. So it sums one block
  /// only, and the ordinary arithmetic that applies the block's scales does the rest.
  KOKKOS_FORCEINLINE_FUNCTION void add_scaled(int block, int tile, const Products& products,
                                              Patch& sums) const {
    const Pack<float, 2> scales = team_.scratch(slots_.scales).load(scale_index(block, tile));
    Patch::each([&](int i) {
      const int half = Patch::half_of(i);
      sums[i] += products[i / 8 * 2 + i % 4 / 2][2 * half + i % 2] * scales[half];
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION TileShare load(int block, int tile, int step, int part) const {
    return team_.scratch(slots_.parts).load(part_index(block, tile, step, part));
  }
  template <class Share>
  KOKKOS_FORCEINLINE_FUNCTION void store(int tile, int step, int part, const Share& share) const {
    team_.scratch(slots_.parts)
        .store(part_index(place_.squad(), tile, step, part), bit_cast<TileShare>(share));
  }

  KOKKOS_FORCEINLINE_FUNCTION int part_index(int block, int tile, int step, int part) const {
    return (((block * Tiles + tile) * steps_per_block + step) * 2 + part) * block_columns +
           place_.member();
  }
  KOKKOS_FORCEINLINE_FUNCTION int scale_index(int block, int tile) const {
    return (block * Tiles + tile) * half_tile + place_.member() / 4;
  }

  const Team& team_;
  PatchPlace<Team> place_;
  const PanelSlots& slots_;
};

}  // namespace dptab::potential::detail
