#pragma once

// Atoms, their periodic images and the neighbour list, as kernels see them.

#include <dptab/core/array_ref.hpp>
#include <dptab/core/team_types.hpp>

#include "potential/neighbours/frames.hpp"
#include "potential/neighbours/lattice.hpp"

namespace dptab::potential::detail {

/// Loads what `prepare` has written. No step changes that, so a kernel need not wait for the one
/// before it.
template <class Team, class T>
KOKKOS_FORCEINLINE_FUNCTION T load_settled(const Team& team, const T* address,
                                           CallSite site = CallSite::here()) {
  return team.template load<T, Access::settled>(address, site);
}

/// An atom or a periodic image of one, in a single 32-byte sector.
struct alignas(16) Site {
  double x[3];
  std::int32_t type;
  std::int32_t target;  ///< the atom that gets its force
};

/// Rounding decides which of two equally distant sites gets the last slot, so it is spelled out, to
/// be the same on every back end.
KOKKOS_FORCEINLINE_FUNCTION double distance_squared(const Site& from, const Site& to) {
  const double x = to.x[0] - from.x[0];
  const double y = to.x[1] - from.x[1];
  const double z = to.x[2] - from.x[2];
  return fma(z, z, fma(x, x, y * y));
}

/// Two sites whose squared distance is below this are at the same place.
inline constexpr double same_place_squared = 1e-12;

/// An image's site is its atom's position plus these multiples of the lattice vectors.
struct alignas(16) Image {
  std::int32_t atom;
  std::int32_t shift[3];
};

/// Where the sites of a step come from.
struct Placement {
  const double* positions;
  const std::int32_t* types;
  const Image* images;      ///< null for a caller's list, whose sites are the atoms
  const double* reference;  ///< the positions at which our own list was built, or null
  double reach_squared;     ///< how far an atom may move from there
  const Lattice* lattices;  ///< (frames), with `images`
  FrameIndex frames;
  Index count;
  Site* sites;

  KOKKOS_FORCEINLINE_FUNCTION Site site(Index index) const {
    if (images == nullptr) {
      const double* x = positions + 3 * index;
      return {{x[0], x[1], x[2]}, types[index], static_cast<std::int32_t>(index)};
    }
    const Image image = images[index];
    const double* cell = lattices[frames.frame_of(image.atom)].vectors;
    Site result{{}, types[image.atom], image.atom};
    for (int a = 0; a < 3; ++a) {
      result.x[a] =
          positions[Index{3} * image.atom + a] +
          (image.shift[0] * cell[a] + image.shift[1] * cell[3 + a] + image.shift[2] * cell[6 + a]);
    }
    return result;
  }
};

/// The candidates for each centre's slots: a padded list if `offsets` is null, and otherwise CSR.
struct List {
  const std::int32_t* indices = nullptr;
  const Index* offsets = nullptr;
  const std::int32_t* counts = nullptr;
  Index row_stride = 0;
  Index stride = 1;
  Index capacity = 0;  ///< of a padded row, or of all `indices`
  std::int32_t mask = -1;

  struct Row {
    const std::int32_t* entries;
    Index length;
  };

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Row row(const Team& team, Index centre) const {
    if (offsets == nullptr) {
      return {indices + centre * row_stride,
              counts != nullptr ? load_settled(team, counts + centre) : capacity};
    }
    const Index first = load_settled(team, offsets + centre);
    return {indices + first, load_settled(team, offsets + centre + 1) - first};
  }
  KOKKOS_FORCEINLINE_FUNCTION bool has_row(Index centre) const {
    if (offsets == nullptr)
      return counts == nullptr || (counts[centre] >= 0 && counts[centre] <= capacity);
    return offsets[centre] >= 0 && offsets[centre] <= offsets[centre + 1] &&
           offsets[centre + 1] <= capacity;
  }
};

}  // namespace dptab::potential::detail
