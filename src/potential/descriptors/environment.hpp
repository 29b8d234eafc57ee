#pragma once

// The environment matrix slot by slot, for the forms that use no tables. Unlike tables, they can
// serve statistics that differ between the slots of a block.

#include "core/uploader.hpp"
#include "potential/model/traits.hpp"
#include "potential/neighbours/chunk.hpp"
#include "potential/neighbours/geometry.hpp"

namespace dptab::potential::detail {

/// One slot's part of the environment matrix R and the factor on its strip values, or the
/// derivatives of the energy by those.
struct SlotValues {
  double r[4];
  double gate;  ///< unless the descriptor is smooth, 1 for a neighbour that is not excluded
};

/// A descriptor's type vectors in the device's memory. The type `types` has a vector of zeros.
struct TypeVectors {
  const double* values;  ///< (types + 1, width), or null
  int width;
  int inputs;   ///< how many of their values the embedding takes after its first input
  int columns;  ///< how many follow the columns of a member amid a hybrid

  /// Value i of the vector of `leading`, followed by that of `trailing`.
  KOKKOS_FORCEINLINE_FUNCTION double input(int leading, int trailing, int i) const {
    return i < width ? values[leading * width + i] : values[(trailing - 1) * width + i];
  }
};

/// A descriptor's constants in the device's memory.
struct Environment {
  Switch cutoff;
  int types;
  int blocks;
  int slots;
  int channels;
  int axis;
  int first_column;
  double divisor;         ///< of the sum over the slots
  const int* first_slot;  ///< (blocks + 1)
  const double* avg;      ///< (types, slots, 4)
  const double* inv_std;
  const std::uint8_t* excluded;  ///< (types, types)
  const double* excluded_row;    ///< (types), or null for zeros
  const double* strips;          ///< (types + 1, types + 1, channels), or null without a gate
  TypeVectors vectors;
  PaddingType padding;
  bool smooth;
  double reach_squared;  ///< a neighbour beyond it has no slot

  KOKKOS_FORCEINLINE_FUNCTION int sel(int block) const {
    return first_slot[block + 1] - first_slot[block];
  }

  /// The slot of the neighbour at `position` in its block, or -1 if a member of a hybrid has none.
  KOKKOS_FORCEINLINE_FUNCTION int slot_of(const Neighbour& other, int position) const {
    const int block = blocks > 1 ? other.type : 0;
    const double* to = other.d;
    const bool beyond = to[0] * to[0] + to[1] * to[1] + to[2] * to[2] > reach_squared;
    return position < sel(block) && !beyond ? first_slot[block] + position : -1;
  }
  KOKKOS_FORCEINLINE_FUNCTION int slot_of(const Neighbour& other) const {
    return slot_of(other, other.position);
  }

  KOKKOS_FORCEINLINE_FUNCTION int block_of(int slot) const {
    int block = 0;
    while (slot >= first_slot[block + 1]) ++block;
    return block;
  }

  /// Whose type vector an empty slot gets.
  KOKKOS_FORCEINLINE_FUNCTION int padding_type(const Chunk& chunk, Index centre, int slot) const {
    if (padding == PaddingType::none) return types;
    return padding == PaddingType::block ? block_of(slot) : chunk.first_atom_type(centre);
  }

  /// The strip network's results for the types of a centre and a slot, or of two slots; or null.
  KOKKOS_FORCEINLINE_FUNCTION const double* strip_of(int first, int second) const {
    return strips == nullptr ? nullptr : strips + (Index{first} * (types + 1) + second) * channels;
  }
  KOKKOS_FORCEINLINE_FUNCTION double strip_factor(double gate) const { return smooth ? gate : 1; }

  /// `other` is null for padding.
  KOKKOS_FORCEINLINE_FUNCTION SlotValues values(int type, int slot, const Neighbour* other) const {
    SlotValues result{};
    const int at = (type * slots + slot) * 4;
    if (other == nullptr) {
      for (int c = 0; c < 4; ++c) result.r[c] = (0 - avg[at + c]) * inv_std[at + c];
    } else if (excluded[type * types + other->type] != 0) {
      for (double& r : result.r) r = excluded_row != nullptr ? excluded_row[type] : 0;
    } else {
      const Geometry geometry(cutoff, other->d[0], other->d[1], other->d[2]);
      for (int c = 0; c < 4; ++c) result.r[c] = (geometry.raw(c) - avg[at + c]) * inv_std[at + c];
      result.gate = smooth ? geometry.gate(cutoff) : 1;
    }
    return result;
  }

  /// With a gate radius the gate is not the switch, and its derivative moves into that by R[0].
  KOKKOS_FORCEINLINE_FUNCTION void move_gate(int type, int slot, const Neighbour& other,
                                             double& dE_dR0, double& dE_dgate) const {
    const Geometry geometry(cutoff, other.d[0], other.d[1], other.d[2]);
    dE_dR0 += dE_dgate * geometry.gate_slope(cutoff) / inv_std[(type * slots + slot) * 4];
    dE_dgate = 0;
  }

  /// Sets or adds to `gradient` the neighbour's dE/dd, from `dE_dR(slot, c)` and `dE_dsw(slot)`.
  template <class ByR, class BySwitch>
  KOKKOS_FORCEINLINE_FUNCTION void write_gradient(int type, int slot, const Neighbour& other,
                                                  const ByR& dE_dR, const BySwitch& dE_dsw,
                                                  bool add, double* gradient) const {
    const bool counts = slot >= 0 && excluded[type * types + other.type] == 0;
    double dE_draw[4] = {};
    for (int c = 0; counts && c < 4; ++c)
      dE_draw[c] = dE_dR(slot, c) * inv_std[(type * slots + slot) * 4 + c];
    Geometry(cutoff, other.d[0], other.d[1], other.d[2])
        .chain(dE_draw, counts && smooth ? dE_dsw(slot) : 0, add, gradient);
  }
};

/// davg and 1 / dstd as (types, slots, 4); a descriptor of one component gets zeros for the others.
struct Statistics {
  explicit Statistics(const Descriptor& d);

  std::vector<double> avg;
  std::vector<double> inv_std;
};

Environment upload_environment(const Model& model, const Descriptor& d, int first_column,
                               Uploader& uploader, const TypeSet& in_use = {});

}  // namespace dptab::potential::detail
