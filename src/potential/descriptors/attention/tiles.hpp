#pragma once

// The attention layers on a GPU's matrix units. A team takes an atom through all layers, and its
// matrix of weights exists only block by block, in registers.

#include "core/run.hpp"
#include "potential/dense/matrix_units.hpp"
#include "potential/dense/patch.hpp"
#include "potential/descriptors/attention/pair.hpp"
#include "potential/descriptors/attention/weights.hpp"
#include "potential/neighbours/chunk.hpp"

namespace dptab::potential::detail {

/// The threads that own a tile of rows.
inline constexpr int squad_size = 32;

/// The size of teams, and how many of them the registers of a compute unit hold.
template <class Real>
struct TileTeams {
  static constexpr bool single = std::is_same_v<Real, float>;
  static constexpr int most_threads = single ? 192 : 256;
  static constexpr int per_unit = single ? 2 : 1;
};

/// What a team needs while it works on a layer: the matrices that are factors of its products, and
/// for each row a query, a key and two scales.
template <class Real>
struct TileWorkspace {
  static constexpr int factors = 7;
  Real* first;
  int capacity;

  KOKKOS_FORCEINLINE_FUNCTION static Index values(int capacity, int width) {
    return Index{capacity} *
           (factors * round_up(width, tiles_per_step<Real> * tile_columns) + 2 * per_record + 2);
  }
  KOKKOS_FORCEINLINE_FUNCTION Query<Real>* queries() const {
    return reinterpret_cast<Query<Real>*>(first);
  }
  KOKKOS_FORCEINLINE_FUNCTION Key<Real>* keys() const {
    return reinterpret_cast<Key<Real>*>(first + capacity * per_record);
  }
  KOKKOS_FORCEINLINE_FUNCTION Real* scales() const { return first + capacity * 2 * per_record; }
  KOKKOS_FORCEINLINE_FUNCTION TileShare* shares() const {
    return reinterpret_cast<TileShare*>(first + capacity * (2 * per_record + 2));
  }
};

template <class Real>
struct TileWork {
  ChunkRows<Real> rows;  ///< as wide as the kernel, and in whole blocks
  Chunk chunk;
  const TileLayer<Real>* layers;
  /// If the first layer has a reduced input, it is one of these, by the centre's type.
  const TileLayer<Real>* reduced;
  int reduced_count;
  int reduced_width;       ///< or 0
  Real* workspaces;        ///< one for each team
  std::uint32_t zero = 0;  ///< which the compiler cannot know
};

/// It runs only where `has_tiles_for<Space, Real>()`.
template <class Space, class Real>
struct LayersOnTiles {
  /// The width of the narrowest kernel that serves these channels, or 0 if there is none.
  static int width_for(int channels);
  /// The same for the input of a first layer that takes so many functions for the channels.
  static int reduced_width_for(int channels, int functions);

  static void run(const Space& space, TeamGrid grid, const TileWork<Real>& work, bool backward);
};

}  // namespace dptab::potential::detail
