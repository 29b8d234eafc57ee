#pragma once

// The start and the end of a step, and the sums of forces and virials in between. Each function is
// ordered on `space` and does not block.

#include "potential/neighbours/chunk.hpp"
#include "potential/neighbours/sites.hpp"
#include "potential/neighbours/status.hpp"
#include "potential/step/extras.hpp"

namespace dptab::potential::detail {

/// Each centre has its energy, then its nine terms of the virial or, in their place, its tensor.
inline constexpr int centre_terms = 10;

/// Sums in fixed point, which do not depend on the order of their terms. A term beyond the small
/// unit's reach puts its bulk in a second word, so that there is both range and resolution.
struct FixedSums {
  static constexpr double fine_unit = 0x1p-42;
  static constexpr double coarse_unit = 0x1p4;
  /// 2^18 terms of this size or less cannot overflow either word.
  static constexpr double largest_term = 0x1p48;

  std::uint64_t* fine = nullptr;
  std::uint64_t* coarse = nullptr;

  /// Returns false, with nothing added, for a term that is too large or NaN.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION bool add(const Team& team, Index at, double term) const {
    if (!(fabs(term) < coarse_unit / 2)) {
      if (!(fabs(term) <= largest_term)) return false;
      const double bulk = rint(term / coarse_unit);
      team.fetch_add(coarse + at, static_cast<std::uint64_t>(static_cast<std::int64_t>(bulk)));
      term -= bulk * coarse_unit;
    }
    const auto units = static_cast<std::int64_t>(rint(term / fine_unit));
    team.fetch_add(fine + at, static_cast<std::uint64_t>(units));
    return true;
  }

  KOKKOS_FORCEINLINE_FUNCTION void clear(Index at) const { fine[at] = coarse[at] = 0; }

  KOKKOS_FORCEINLINE_FUNCTION double operator[](Index at) const {
    return static_cast<double>(static_cast<std::int64_t>(coarse[at])) * coarse_unit +
           static_cast<double>(static_cast<std::int64_t>(fine[at])) * fine_unit;
  }
};

/// What a step adds up.
struct Sums {
  Index atoms;
  Index centres;
  double* terms;     ///< (centres, centre_terms)
  FixedSums forces;  ///< (atoms, 4), so that an atom's three share a sector
  FixedSums virial;  ///< (atoms, 9), or null if nobody asked
  StatusWords* status;
  FrameIndex frames{};
  Features<double> descriptors{};  ///< (atoms, columns), or null if nobody asked

  KOKKOS_FORCEINLINE_FUNCTION double* tensor_of(Index atom) const {
    return terms + atom * centre_terms + 1;
  }
};

/// The caller's outputs; each may be null. Energy and virial are there for each frame.
struct Destinations {
  double* energy;
  double* forces;
  double* virial;
  double* atom_energy;
  double* atom_virial;
  /// The first columns of each atom's fitting input; only without tables.
  Features<double> descriptors{};
  /// A tensor model has no other outputs than `virial`, which gets its sum, and `atom_tensor`.
  double* atom_tensor = nullptr;
  int virial_size = 9;
  /// The term of a linear model gives its results times `weight`, and may `add` them.
  double weight = 1;
  bool add = false;

  KOKKOS_FORCEINLINE_FUNCTION void put(double& output, double value) const {
    output = add ? output + weight * value : weight * value;
  }
};

/// Places the sites, checks the inputs and clears the sums. `given_types` are the system's.
template <class Space>
void begin_step(const Space& space, const Placement& placement, const std::int32_t* given_types,
                const double* energy_bias, const Extras& extras, const Sums& sums);

/// Copies from the chunk's fitting input to `sums.descriptors`.
template <class Space>
void keep_descriptors(const Space& space, const Chunk& chunk, const Features<double>& features,
                      const Sums& sums);

/// Adds the chunk's gradients to the forces and virials.
template <class Space>
void scatter_gradients(const Space& space, const Chunk& chunk, const Sums& sums);

/// Ends a tensor model's work on a chunk, in place of `scatter_gradients`.
template <class Space>
void check_tensors(const Space& space, const Chunk& chunk, const Sums& sums);

inline constexpr int atoms_per_partial_sum = 512;

/// `partials` holds `centre_terms` values for each `atoms_per_partial_sum` atoms.
template <class Space>
void finish_step(const Space& space, const Sums& sums, double* partials, const Destinations& out);

}  // namespace dptab::potential::detail
