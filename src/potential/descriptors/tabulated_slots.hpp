#pragma once

#include "core/run.hpp"
#include "potential/descriptors/tabulated.hpp"

namespace dptab::potential::detail {

/// A slot's part of the environment matrix, and how much it counts in the descriptor's sum.
template <class Real>
struct WeightedSlot {
  Pack<Real, 4> r;
  Real input;  ///< r[0] as counted from its table's origin
  Real weight;
  Real gate;  ///< the factor on its strip values
  int type;
  int pair;  ///< in `TabulatedDescriptor::pairs`
};

/// The slots of one part of a descriptor: its neighbours, and then one for all the padding of each
/// of its blocks. The chunk holds no neighbour that the descriptor has no slot for.
template <class Real>
class Slots {
 public:
  KOKKOS_FORCEINLINE_FUNCTION Slots(const TabulatedDescriptor<Real>& d, const Chunk& chunk,
                                    Index centre, int part = 0)
      : first_pair(chunk.type(centre) * d.types),
        d_(d),
        chunk_(chunk),
        centre_(centre),
        first_block_(part),
        first_(chunk.starts_of(centre)[part]) {
    const int blocks = d.parts > 1 ? 1 : chunk.blocks;
    neighbours = chunk.starts_of(centre)[part + blocks] - first_;
    count = neighbours + blocks;
  }

  /// Padding gets a harmless place.
  KOKKOS_FORCEINLINE_FUNCTION Neighbour neighbour(int j) const {
    return j < neighbours ? chunk_.neighbours_of(centre_)[first_ + j]
                          : Neighbour{{1, 0, 0}, 0, 0, 0};
  }

  KOKKOS_FORCEINLINE_FUNCTION WeightedSlot<Real> operator[](int j) const {
    const Neighbour other = neighbour(j);
    return slot_of(j, other.type, geometry_of(other));
  }

  /// Slot j, from the type and geometry of its `neighbour`.
  KOKKOS_FORCEINLINE_FUNCTION WeightedSlot<Real> slot_of(int j, int neighbour_type,
                                                         const GeometryIn<Real>& geometry) const {
    const bool real = j < neighbours;
    const int type = real ? neighbour_type : first_block_ + j - neighbours;
    const int index = real ? first_pair + type : padding_pair(type);
    const PairConstants<Real>& pair = d_.pairs[index];
    const Pack<Real, 4> scale = pair.scale;
    WeightedSlot<Real> slot{pair.shift, pair.input_shift, pair.weight, 0, type, index};
    if (real) {
      DPTAB_UNROLL
      for (int c = 0; c < 4; ++c) slot.r[c] += geometry.raw(c) * scale[c];
      slot.input += geometry.radial() * scale[0];
      if (!pair.excluded) slot.gate = geometry.gate(d_.cutoff);
    } else {
      const std::int32_t* starts = chunk_.starts_of(centre_);
      slot.weight *= static_cast<Real>(pair.sel - (starts[type + 1] - starts[type]));
    }
    return slot;
  }

  /// Where the constants of a block's padding are in `TabulatedDescriptor::pairs`.
  KOKKOS_FORCEINLINE_FUNCTION int padding_pair(int block) const {
    return d_.types * d_.types + first_pair +
           (d_.pads_by_first_atom ? chunk_.first_atom_type(centre_) : block);
  }

  KOKKOS_FORCEINLINE_FUNCTION Place<Real> locate(const WeightedSlot<Real>& slot) const {
    return d_.table.locate_from_origin(d_.pairs[slot.pair].table, slot.input);
  }

  KOKKOS_FORCEINLINE_FUNCTION NestedPlace<Real> locate_nested(
      const WeightedSlot<Real>& slot) const {
    return d_.table.locate_nested(d_.pairs[slot.pair].table, slot.input);
  }

  /// With a gate radius the gate is not the switch, and neighbour j's dE/dgate moves into dE/dR.
  KOKKOS_FORCEINLINE_FUNCTION void move_gate(int j, Pack<Real, 4>& dE_dR, Real& dE_dgate) const {
    const Neighbour other = chunk_.neighbours_of(centre_)[first_ + j];
    const PairConstants<Real>& pair = d_.pairs[first_pair + other.type];
    if (!pair.excluded)
      dE_dR[0] += dE_dgate * geometry_of(other).gate_slope(d_.cutoff) / pair.scale[0];
    dE_dgate = 0;
  }

  /// Turns the derivatives by neighbour j's R and switch, for a weight of 1, into dE/dd.
  KOKKOS_FORCEINLINE_FUNCTION void write_gradient(int j, const Pack<Real, 4>& dE_dR, Real dE_dsw,
                                                  bool add) const {
    const Neighbour other = chunk_.neighbours_of(centre_)[first_ + j];
    Real dE_draw[4];
    const Real weight = unscale(other.type, dE_dR, dE_draw);
    geometry_of(other).chain(dE_draw, weight * dE_dsw, add, gradient(j));
  }

  /// From the derivatives by a neighbour's R for a weight of 1, to those by its raw row. Returns
  /// its weight.
  KOKKOS_FORCEINLINE_FUNCTION Real unscale(int type, const Pack<Real, 4>& dE_dR,
                                           Real (&dE_draw)[4]) const {
    const PairConstants<Real>& pair = d_.pairs[first_pair + type];
    const Real weight = pair.excluded ? 0 : pair.weight;
    const Pack<Real, 4> scale = pair.scale;
    DPTAB_UNROLL
    for (int c = 0; c < 4; ++c) dE_draw[c] = weight * scale[c] * dE_dR[c];
    return weight;
  }

  KOKKOS_FORCEINLINE_FUNCTION double* gradient(int j) const {
    return chunk_.gradient(centre_, first_ + j);
  }

  int neighbours;
  int count;       ///< with the padding's
  int first_pair;  ///< of the centre's type, in `TabulatedDescriptor::pairs`

 private:
  KOKKOS_FORCEINLINE_FUNCTION GeometryIn<Real> geometry_of(const Neighbour& other) const {
    return {d_.cutoff, other.d[0], other.d[1], other.d[2]};
  }

  const TabulatedDescriptor<Real>& d_;
  const Chunk& chunk_;
  Index centre_;
  int first_block_;
  int first_;
};

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Pack<Real, 4> scaled_environment(const WeightedSlot<Real>& slot,
                                                             Real factor) {
  return {{factor * slot.r[0], factor * slot.r[1], factor * slot.r[2], factor * slot.r[3]}};
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real dot(const Pack<Real, 4>& a, const Pack<Real, 4>& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}

}  // namespace dptab::potential::detail
