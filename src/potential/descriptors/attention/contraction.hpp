#pragma once

// From the last layer's rows to the descriptor's columns and back, by a whole team. The moments are
// B[c, m] = mean of R[c] g[m] over the slots, and the columns D[m, a] = B[:, m] · B[:, a].

#include "core/run.hpp"
#include "potential/dense/layer.hpp"
#include "potential/descriptors/attention/rows.hpp"
#include "potential/model/shapes.hpp"

namespace dptab::potential::detail {

template <class Real>
struct Contraction {
  int layers;
  int channels;
  int axis;
  double per_slot;    ///< a slot's weight in the mean
  const Real* scale;  ///< of the last normalization
  const Real* shift;

  static Contraction upload(const Descriptor& d, Uploader& uploader) {
    const AttentionLayer& last = d.attention.layers.back();
    return {static_cast<int>(d.attention.layers.size()),
            last.output.outputs,
            d.axis_neuron,
            1 / divisor(d),
            put_as<Real>(uploader, "dptab::attention::last_scale", last.norm_scale),
            put_as<Real>(uploader, "dptab::attention::last_shift", last.norm_shift)};
  }

  /// Fills the first half of `moments` (2, 4, channels), and calls `set(column, value)`.
  template <class Team, class Set>
  KOKKOS_FORCEINLINE_FUNCTION void forward(const Team& team, const AtomRows<Real>& rows,
                                           Real* moments, const Set& set) const {
    for (int m = team.rank(); m < channels; m += team.size()) {
      const Real* z = rows.state(layers) + m;
      const Real own_scale = scale[m];
      const Real own_shift = shift[m];
      double sums[4] = {};
      DPTAB_UNROLL_BY(8)
      for (int j = 0; j < rows.count; ++j) {
        const double g = (z[j * rows.stride] * own_scale + own_shift) * rows.slots[j].copies;
        DPTAB_UNROLL
        for (int c = 0; c < 4; ++c) sums[c] += rows.slots[j].r[c] * g;
      }
      DPTAB_UNROLL
      for (int c = 0; c < 4; ++c) moments[c * channels + m] = static_cast<Real>(sums[c] * per_slot);
    }
    team.barrier();
    for (int i = team.rank(); i < channels * axis; i += team.size()) {
      const Real* left = moments + i / axis;
      const Real* right = moments + i % axis;
      Real sum = 0;
      DPTAB_UNROLL
      for (int c = 0; c < 4; ++c) sum += left[c * channels] * right[c * channels];
      set(i, sum);
    }
  }

  /// From `dE_dD(column)`, sets the rows' gradient and their slots' derivatives. Nothing depends on
  /// the derivatives by padding, so each row counts as one slot.
  template <class Team, class Get>
  KOKKOS_FORCEINLINE_FUNCTION void backward(const Team& team, const AtomRows<Real>& rows,
                                            Real* moments, const Get& dE_dD) const {
    Real* dE_dB = moments + 4 * channels;
    for (int i = team.rank(); i < 4 * channels; i += team.size()) {
      const int m = i / 4;
      const Real* b = moments + i % 4 * channels;
      Real sum = 0;
      DPTAB_UNROLL_BY(16)
      for (int a = 0; a < axis; ++a) sum += dE_dD(m * axis + a) * b[a];
      const int partners = m < axis ? channels : 0;
      DPTAB_UNROLL_BY(16)
      for (int k = 0; k < partners; ++k) sum += dE_dD(k * axis + m) * b[k];
      dE_dB[i % 4 * channels + m] = static_cast<Real>(sum * per_slot);
    }
    rows.pad(rows.gradient, channels, rows.stride, 0, 0, rows.capacity, team.rank(), team.size());
    team.barrier();
    // A few lanes share a row, so that a wave waits for the memory of several rows at once.
    constexpr int lanes = Team::wave_size > 1 ? 8 : 1;
    for (int first = 0; first < rows.count; first += team.size() / lanes)
      differentiate_row<lanes>(team, rows, first + team.rank() / lanes, dE_dB);
  }

  /// Every lane of a wave calls it, also with a row `j` beyond the last.
  template <int Lanes, class Team>
  KOKKOS_FORCEINLINE_FUNCTION void differentiate_row(const Team& team, const AtomRows<Real>& rows,
                                                     int j, const Real* dE_dB) const {
    constexpr int at_once = 8;
    const int member = team.rank() % Lanes;
    const int end = j < rows.count ? channels : 0;
    const int row = smaller(j, rows.count - 1);
    AttentionSlot& slot = rows.slots[row];
    const Real* state = rows.state(layers) + row * rows.stride;
    Real* gradient = rows.gradient + row * rows.stride;
    Real r[4];
    DPTAB_UNROLL
    for (int c = 0; c < 4; ++c) r[c] = static_cast<Real>(slot.r[c]);
    Real sums[4] = {};
    for (int first = member; first < end; first += at_once * Lanes) {
      // A store keeps later loads waiting, so those that may miss the cache come first.
      Real z[at_once];
      DPTAB_UNROLL
      for (int i = 0; i < at_once; ++i) z[i] = state[smaller(first + i * Lanes, end - 1)];
      DPTAB_UNROLL
      for (int i = 0; i < at_once; ++i) {
        const int m = first + i * Lanes;
        if (m >= end) break;
        const Real g = z[i] * scale[m] + shift[m];
        Real by_g = 0;
        DPTAB_UNROLL
        for (int c = 0; c < 4; ++c) {
          sums[c] += dE_dB[c * channels + m] * g;
          by_g += dE_dB[c * channels + m] * r[c];
        }
        gradient[m] = by_g * scale[m];
      }
    }
    DPTAB_UNROLL
    for (int c = 0; c < 4; ++c) sums[c] = wave_reduce(team, sums[c], Sum{}, Lanes);
    if (member > 0 || j >= rows.count) return;
    DPTAB_UNROLL
    for (int c = 0; c < 4; ++c) slot.dE_dr[c] = sums[c];
    slot.dE_dgate = 0;
  }
};

}  // namespace dptab::potential::detail
