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
      DPTAB_UNROLL_BY(4)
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
      for (int a = 0; a < axis; ++a) sum += dE_dD(m * axis + a) * b[a];
      for (int k = 0; m < axis && k < channels; ++k) sum += dE_dD(k * axis + m) * b[k];
      dE_dB[i % 4 * channels + m] = static_cast<Real>(sum * per_slot);
    }
    rows.pad(rows.gradient, channels, 0, 0, rows.capacity, team.rank(), team.size());
    team.barrier();
    for (int j = team.wave(); j < rows.count; j += team.waves()) {
      AttentionSlot& slot = rows.slots[j];
      const Real* z = rows.state(layers) + j * rows.stride;
      Real* gradient = rows.gradient + j * rows.stride;
      const Real r[4] = {static_cast<Real>(slot.r[0]), static_cast<Real>(slot.r[1]),
                         static_cast<Real>(slot.r[2]), static_cast<Real>(slot.r[3])};
      Real dE_dr[4] = {};
      for (ColumnBatch<Team::wave_size> batch{team.lane(), channels}; batch.any(); batch.next()) {
        Real found[decltype(batch)::size];
        batch.each([&](int i, int m) { found[i] = z[m] * scale[m] + shift[m]; });
        DPTAB_UNROLL
        for (int i = 0; i < batch.size; ++i) {
          const int m = batch.first + i * Team::wave_size;
          if (m >= channels) break;
          Real dE_dg = 0;
          DPTAB_UNROLL
          for (int c = 0; c < 4; ++c) {
            dE_dr[c] += dE_dB[c * channels + m] * found[i];
            dE_dg += dE_dB[c * channels + m] * r[c];
          }
          gradient[m] = dE_dg * scale[m];
        }
      }
      DPTAB_UNROLL
      for (int c = 0; c < 4; ++c) dE_dr[c] = wave_reduce(team, dE_dr[c], Sum{});
      if (team.lane() > 0) continue;
      DPTAB_UNROLL
      for (int c = 0; c < 4; ++c) slot.dE_dr[c] = dE_dr[c];
      slot.dE_dgate = 0;
    }
  }
};

}  // namespace dptab::potential::detail
