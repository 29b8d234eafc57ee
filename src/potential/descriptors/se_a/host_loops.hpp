#pragma once

// se_e2_a and se_atten_v2 on a CPU. The moments are laid out (4, moment_count) here.

#include <numeric>

#include "potential/descriptors/se_a/arrays.hpp"
#include "table/quintic.hpp"

namespace dptab::potential::detail {

template <class Real, bool Gated>
struct SeAOnHost : SeAArrays<Real> {
  using SeAArrays<Real>::d;

  struct Staged {
    Pack<Real, 4> r;
    Place<Real> place;
    Real gate;
    const Real* strip;
  };
  static constexpr int tile = 32;

  /// Calls `body(first slot, count, staged)` for tiles of the first `total` slots. In a loop of
  /// their own, the square roots and divisions of different slots overlap.
  template <class Body>
  void each_tile(const Slots<Real>& slots, int total, bool weighted, const Body& body) const {
    Staged staged[tile];
    for (int first = 0; first < total; first += tile) {
      const int count = smaller(tile, total - first);
      for (int j = 0; j < count; ++j) {
        const WeightedSlot<Real> slot = slots[first + j];
        staged[j] = {
            scaled_environment<Real>(slot, weighted ? slot.weight : 1), slots.locate(slot),
            slot.gate,
            Gated ? d.strips + Index{slots.first_pair + slot.type} * d.table.width : nullptr};
      }
      body(first, count, staged);
    }
  }

  static constexpr int vector = 32 / sizeof(Real);

  /// Calls `body(first function, its place in the table's row)` for each vector of a part's
  /// functions. The table is zero beyond them.
  template <class Body>
  void each_vector(int part, const Place<Real>& place, const Body& body) const {
    const int count = d.first_function[part + 1] - d.first_function[part];
    const auto slices = d.table.template slices<axis_slice>(place.start, 0);
    for (int first = 0; first < count; first += vector) {
      body(first, slices.row(first / axis_slice) + first % axis_slice);
    }
  }

  void forward(Index centre) const {
    const int pitch = this->moment_count();
    const int axis = d.axis;
    Real* p = this->kept_moments(centre);
    Real* q = p + d.functions;
    std::fill_n(p, 4 * pitch, 0);
    for (int part = 0; part < d.parts; ++part)
      sum_part(centre, part, p + d.first_function[part], pitch);

    const Real* shares = this->axis_channels(centre);
    for (int k = 0; k < d.functions; ++k) {
      for (int c = 0; c < 4; ++c) {
        const Real own = p[c * pitch + k];
        DPTAB_SIMD
        for (int l = 0; l < axis; ++l) q[c * pitch + l] += own * shares[k * axis + l];
      }
    }
    for (int k = 0; k < d.functions; ++k) {
      Real* out = this->columns(centre) + k * axis;
      const Pack<Real, 4> own{{p[k], p[pitch + k], p[2 * pitch + k], p[3 * pitch + k]}};
      DPTAB_SIMD
      for (int l = 0; l < axis; ++l) {
        out[l] = own[0] * q[l] + own[1] * q[pitch + l] + own[2] * q[2 * pitch + l] +
                 own[3] * q[3 * pitch + l];
      }
    }
  }

  void sum_part(Index centre, int part, Real* p, int pitch) const {
    const Slots<Real> slots(d, this->chunk, centre, part);
    const int count = d.first_function[part + 1] - d.first_function[part];
    Real sums[4][max_tabulated_channels + vector];
    for (Real* sum : sums) std::fill_n(sum, count + vector, 0);
    each_tile(slots, slots.count, true, [&](int, int size, const Staged* staged) {
      for (int j = 0; j < size; ++j) {
        const Staged slot = staged[j];
        each_vector(part, slot.place, [&](int first, const Real* table) {
          DPTAB_SIMD
          for (int i = 0; i < vector; ++i) {
            Real value = channel_of(table, axis_slice, i).value(slot.place.offset);
            if constexpr (Gated) value *= 1 + slot.gate * slot.strip[first + i];
            for (int c = 0; c < 4; ++c) sums[c][first + i] += slot.r[c] * value;
          }
        });
      }
    });
    for (int c = 0; c < 4; ++c) std::copy_n(sums[c], count, p + c * pitch);
  }

  using MomentGradients = Real[4][max_tabulated_channels + vector];

  void backward(Index centre, bool add) const {
    const int pitch = this->moment_count();
    const int axis = d.axis;
    const Real* p = this->kept_moments(centre);
    const Real* dE_dD = this->columns(centre);
    const Real* shares = this->axis_channels(centre);
    MomentGradients dE_dP;
    for (int c = 0; c < 4; ++c) {
      Real dE_dQ[max_tabulated_channels];
      std::fill_n(dE_dQ, axis, 0);
      for (int k = 0; k < d.functions; ++k) {
        const Real own = p[c * pitch + k];
        DPTAB_SIMD
        for (int l = 0; l < axis; ++l) dE_dQ[l] += dE_dD[k * axis + l] * own;
      }
      const Real* q = p + c * pitch + d.functions;
      for (int k = 0; k < d.functions; ++k) {
        Real sum = 0;
        DPTAB_SIMD_SUM(sum)
        for (int l = 0; l < axis; ++l)
          sum += dE_dD[k * axis + l] * q[l] + shares[k * axis + l] * dE_dQ[l];
        dE_dP[c][k] = sum;
      }
      std::fill_n(dE_dP[c] + d.functions, vector, 0);
    }
    for (int part = 0; part < d.parts; ++part) {
      const Slots<Real> slots(d, this->chunk, centre, part);
      each_tile(slots, slots.neighbours, false, [&](int first, int count, const Staged* staged) {
        Pack<Real, 4> dE_dR[tile];
        Real dE_dgate[tile];
        for (int j = 0; j < count; ++j)
          differentiate(part, staged[j], dE_dP, dE_dR[j], dE_dgate[j]);
        for (int j = 0; Gated && d.cutoff.has_gate_radius() && j < count; ++j)
          slots.move_gate(first + j, dE_dR[j], dE_dgate[j]);
        for (int j = 0; j < count; ++j) slots.write_gradient(first + j, dE_dR[j], dE_dgate[j], add);
      });
    }
  }

  void differentiate(int part, const Staged slot, const MomentGradients& dE_dP,
                     Pack<Real, 4>& dE_dR, Real& dE_dgate) const {
    const int offset = d.first_function[part];
    const Real square = slot.place.offset * slot.place.offset;
    Real sums[5][vector] = {};  // the derivatives by R, then by the gate
    each_vector(part, slot.place, [&](int first, const Real* table) {
      DPTAB_SIMD
      for (int i = 0; i < vector; ++i) {
        const auto g = channel_of(table, axis_slice, i).value_and_slope(slot.place.offset, square);
        const int k = offset + first + i;
        const Real dE_dg = slot.r[0] * dE_dP[0][k] + slot.r[1] * dE_dP[1][k] +
                           slot.r[2] * dE_dP[2][k] + slot.r[3] * dE_dP[3][k];
        Real factor = 1;
        if constexpr (Gated) {
          sums[4][i] += dE_dg * g.value * slot.strip[first + i];
          factor += slot.gate * slot.strip[first + i];
        }
        sums[0][i] += factor * (g.value * dE_dP[0][k] + g.slope * dE_dg);
        for (int c = 1; c < 4; ++c) sums[c][i] += factor * g.value * dE_dP[c][k];
      }
    });
    for (int c = 0; c < 4; ++c) dE_dR[c] = std::accumulate(sums[c], sums[c] + vector, Real(0));
    dE_dgate = Gated ? std::accumulate(sums[4], sums[4] + vector, Real(0)) : 0;
  }
};

}  // namespace dptab::potential::detail
