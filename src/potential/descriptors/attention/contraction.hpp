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
    if constexpr (Team::wave_size > 1) {
      if (team.wave() == 0) prefetch_with_wave(team, rows.state(layers), rows.count * rows.stride);
      if (team.wave() == 1)
        prefetch_with_wave(team, reinterpret_cast<const char*>(rows.slots),
                           rows.count * int{sizeof(AttentionSlot)});
    }
    Real* dE_dB = moments + 4 * channels;
    for (int i = team.rank(); i < 4 * channels; i += team.size()) {
      const int m = i / 4;
      const Real* b = moments + i % 4 * channels;
      Real sum = 0;
      for (int a = 0; a < axis; ++a) sum += dE_dD(m * axis + a) * b[a];
      for (int k = 0; m < axis && k < channels; ++k) sum += dE_dD(k * axis + m) * b[k];
      dE_dB[i % 4 * channels + m] = static_cast<Real>(sum * per_slot);
    }
    rows.pad(rows.gradient, channels, rows.stride, 0, 0, rows.capacity, team.rank(), team.size());
    team.barrier();
    using Channels = ColumnBatch<Team::wave_size>;
    // All lanes of a wave take part in each round, whether they have a channel left or not.
    for (int first = 0; first < channels; first += Channels::size * Team::wave_size) {
      const Channels batch{first + team.lane(), channels};
      Real weights[4][Channels::size] = {};
      Real shifted[4] = {};
      DPTAB_UNROLL
      for (int c = 0; c < 4; ++c) {
        Real terms[Channels::size] = {};
        batch.each_once([&](int i, int m) {
          weights[c][i] = dE_dB[c * channels + m] * scale[m];
          terms[i] = dE_dB[c * channels + m] * shift[m];
        });
        for (const Real term : terms) shifted[c] += term;
      }
      for (int j = team.wave(); j < rows.count; j += team.waves())
        differentiate_row(team, rows, j, batch, weights, shifted);
    }
  }

  /// A lane's `weights` are dE/dB times the scale, and `shifted` the sums of dE/dB times the shift.
  template <class Team, class Channels>
  KOKKOS_FORCEINLINE_FUNCTION void differentiate_row(const Team& team, const AtomRows<Real>& rows,
                                                     int j, const Channels& batch,
                                                     const Real (&weights)[4][Channels::size],
                                                     const Real (&shifted)[4]) const {
    AttentionSlot& slot = rows.slots[j];
    const Real* state = rows.state(layers) + j * rows.stride;
    Real z[Channels::size] = {};
    batch.each([&](int i, int m) { z[i] = state[m]; });
    const Real r[4] = {static_cast<Real>(slot.r[0]), static_cast<Real>(slot.r[1]),
                       static_cast<Real>(slot.r[2]), static_cast<Real>(slot.r[3])};
    Real* gradient = rows.gradient + j * rows.stride;
    batch.each_once([&](int i, int m) {
      gradient[m] =
          weights[0][i] * r[0] + weights[1][i] * r[1] + weights[2][i] * r[2] + weights[3][i] * r[3];
    });
    const bool starts = batch.first == team.lane();
    DPTAB_UNROLL
    for (int c = 0; c < 4; ++c) {
      Real sum = shifted[c];
      DPTAB_SIMD_SUM(sum)
      for (int i = 0; i < Channels::size; ++i) sum += weights[c][i] * z[i];
      sum = wave_reduce(team, sum, Sum{});
      if (team.lane() == 0) slot.dE_dr[c] = starts ? sum : slot.dE_dr[c] + sum;
    }
    if (team.lane() == 0) slot.dE_dgate = 0;
  }
};

}  // namespace dptab::potential::detail
