#pragma once

// What the attention layers work on. An atom has a row for each of its slots, but one row may stand
// for all of its padding.

#include <dptab/core/array_ref.hpp>

#include "core/device_math.hpp"
#include "core/integer_math.hpp"
#include "potential/model/from_core.hpp"

namespace dptab::potential::detail {

/// For the matrix units, an atom's rows are padded to a multiple of this, so that the two squads of
/// a 64-lane wave agree on every loop.
inline constexpr int row_block = 32;

/// The most kernels on tiles in one step: for a reduced first layer and the rest, there and back.
inline constexpr int tile_launches = 4;

/// What all layers of a descriptor have in common.
struct AttentionRules {
  int layers;
  int channels;
  int hidden;  ///< the width of queries, keys and values
  double length_floor;
  bool normalize;
  bool smooth;
  bool dotr;
  bool mask_diagonal;
};

/// A row's part of the environment matrix, and the derivatives of the energy by it.
struct AttentionSlot {
  double r[4];
  double gate;    ///< the switch in a smooth model; otherwise 1. It is 0 unless the slot is real.
  double copies;  ///< the slots that the row stands for
  double dE_dr[4];
  double dE_dgate;

  /// What makes R[1..3] a direction.
  KOKKOS_FORCEINLINE_FUNCTION double inverse_length(double floor) const {
    const double square = r[1] * r[1] + r[2] * r[2] + r[3] * r[3];
    return square > floor * floor ? inverse_sqrt(square) : 1 / floor;
  }

  /// Adds the derivatives by the gate, and those by the direction as derivatives by R. This is in
  /// double since next to the cutoff, where R is tiny, their part along it must cancel well.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION void add(const AttentionRules& rules, Real by_gate,
                                       const Real (&by_direction)[3]) {
    dE_dgate += by_gate;
    if (!rules.dotr) return;
    const double inverse = inverse_length(rules.length_floor);
    double along = 0;
    if (inverse < 1 / rules.length_floor) {
      along = (by_direction[0] * r[1] + by_direction[1] * r[2] + by_direction[2] * r[3]) * inverse;
    }
    DPTAB_UNROLL
    for (int c = 0; c < 3; ++c)
      dE_dr[c + 1] += (by_direction[c] - along * r[c + 1] * inverse) * inverse;
  }
};

/// The three linear maps of a row, in the order of every array that has all of them.
enum Role : int { as_query, as_key, as_value, roles };

/// What a layer keeps of a row for the way back.
template <class Real>
struct RowNotes {
  Real inverse_lengths[roles];  ///< 1 unless the model normalizes
  Real log_sum;                 ///< of the softmax's terms
  Real inverse_deviation;       ///< of the layer normalization
};

/// The first layer's input: the channels, or fewer functions that stand for them.
struct InputShape {
  int values;
  int width;  ///< with the padding
};

/// The arrays of one atom.
template <class Real>
struct AtomRows {
  int count;
  int capacity;  ///< the rows that each array has room for
  int stride;    ///< from row to row of `states` and `gradient`
  AttentionSlot* slots;
  /// (layers + 1, capacity, stride): the embedding, and then each layer's standardized result. The
  /// scale and the shift of a normalization are folded into whatever follows it.
  Real* states;
  Real* gradient;         ///< (capacity, stride): by the last state, and in the end by the first
  RowNotes<Real>* notes;  ///< (layers, capacity)

  /// Rows that are wider than the channels are for the matrix units, which take whole blocks of
  /// them. This fills the rest of `width` columns of `array` from row `first` to `end` with zeros,
  /// but for `next` in the column after the channels. The threads from 0 to `threads` share the
  /// work.
  KOKKOS_FORCEINLINE_FUNCTION void pad(Real* array, int channels, int width, Real next, int first,
                                       int end, int thread, int threads) const {
    if (width == channels) return;
    end = smaller(end, round_up(count, row_block));
    for (int j = first + thread / 4; j < end; j += threads / 4) {
      for (int m = (j < count ? channels : 0) + thread % 4; m < width; m += 4)
        array[j * stride + m] = m == channels ? next : 0;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Real* state(int index) const {
    return states + Index{index} * capacity * stride;
  }
  KOKKOS_FORCEINLINE_FUNCTION RowNotes<Real>* notes_of(int layer) const {
    return notes + layer * capacity;
  }
};

/// The arrays of all centres of a chunk.
template <class Real>
struct ChunkRows {
  AttentionRules rules;
  int centres;
  int* counts;           ///< (centres)
  int* taken;            ///< (tile_launches): the centres that teams have come back for
  AtomRows<Real> first;  ///< the arrays of the other centres follow its own

  KOKKOS_FORCEINLINE_FUNCTION AtomRows<Real> of(Index centre, int count) const {
    const Index rows = centre * first.capacity;
    return {count,
            first.capacity,
            first.stride,
            first.slots + rows,
            first.states + rows * first.stride * (rules.layers + 1),
            first.gradient + rows * first.stride,
            first.notes + rows * rules.layers};
  }
  KOKKOS_FORCEINLINE_FUNCTION AtomRows<Real> of(Index centre) const {
    return of(centre, counts[centre]);
  }
};

}  // namespace dptab::potential::detail
