#pragma once

// se_e2_a and se_atten_v2 on a CPU. The moments are laid out (4, moment_count) here.

#include "potential/kernels/slots.hpp"
#include "table/quintic.hpp"

namespace dptab::potential::detail {

template <class Real, bool Gated>
struct AxisOnHost : AxisArrays<Real> {
  using AxisArrays<Real>::d;

  const Real* strip(const Slots<Real>& slots, const Slot& slot) const {
    return Gated ? d.gates + Index{slots.first_pair + slot.type} * d.table.width : nullptr;
  }

  /// Whole vectors; the table is zero beyond a part's functions.
  int padded_functions(int part) const {
    return round_up(d.first_function[part + 1] - d.first_function[part], 32 / int{sizeof(Real)});
  }

  void forward(Index row) const {
    const int pitch = this->moment_count();
    const int axis = d.axis;
    Real* p = this->kept_moments(row);
    Real* q = p + d.functions;
    std::fill_n(p, 4 * pitch, 0);
    for (int part = 0; part < d.parts; ++part)
      sum_part(row, part, p + d.first_function[part], pitch);

    const Real* shares = this->axis_channels(row);
    for (int k = 0; k < d.functions; ++k) {
      for (int c = 0; c < 4; ++c) {
        const Real own = p[c * pitch + k];
        DPTAB_SIMD
        for (int l = 0; l < axis; ++l) q[c * pitch + l] += own * shares[k * axis + l];
      }
    }
    for (int k = 0; k < d.functions; ++k) {
      Real* out = this->columns(row) + k * axis;
      const Pack<Real, 4> own{{p[k], p[pitch + k], p[2 * pitch + k], p[3 * pitch + k]}};
      DPTAB_SIMD
      for (int l = 0; l < axis; ++l) {
        out[l] = own[0] * q[l] + own[1] * q[pitch + l] + own[2] * q[2 * pitch + l] +
                 own[3] * q[3 * pitch + l];
      }
    }
  }

  void sum_part(Index row, int part, Real* p, int pitch) const {
    const Slots<Real> slots(d, this->chunk, row, part);
    const int stride = d.table.stride;
    const int width = padded_functions(part);
    Real sums[4][max_tabulated_channels + 8];
    for (Real* sum : sums) std::fill_n(sum, width, 0);
    for (int j = 0; j < slots.count; ++j) {
      const Slot slot = slots[j];
      const auto at = slots.locate(slot.r[0], slot.first_row);
      const Real* table = d.table.row(at.row);
      const Pack<Real, 4> r = scaled_row<Real>(slot, slot.weight);
      [[maybe_unused]] const Real* gate = strip(slots, slot);
      [[maybe_unused]] const auto sw = static_cast<Real>(slot.sw);
      DPTAB_SIMD
      for (int k = 0; k < width; ++k) {
        Real value = dptab::detail::channel_of(table, stride, k).value(at.offset);
        if constexpr (Gated) value *= 1 + sw * gate[k];
        for (int c = 0; c < 4; ++c) sums[c][k] += r[c] * value;
      }
    }
    for (int c = 0; c < 4; ++c) {
      std::copy_n(sums[c], d.first_function[part + 1] - d.first_function[part], p + c * pitch);
    }
  }

  using ByMoments = Real[4][max_tabulated_channels + 8];

  void backward(Index row, bool add) const {
    const int pitch = this->moment_count();
    const int axis = d.axis;
    const Real* p = this->kept_moments(row);
    const Real* by_features = this->columns(row);
    const Real* shares = this->axis_channels(row);
    ByMoments by_p;
    for (int c = 0; c < 4; ++c) {
      Real by_q[max_tabulated_channels];
      std::fill_n(by_q, axis, 0);
      for (int k = 0; k < d.functions; ++k) {
        const Real own = p[c * pitch + k];
        DPTAB_SIMD
        for (int l = 0; l < axis; ++l) by_q[l] += by_features[k * axis + l] * own;
      }
      const Real* q = p + c * pitch + d.functions;
      for (int k = 0; k < d.functions; ++k) {
        Real sum = 0;
        DPTAB_SIMD_SUM(sum)
        for (int l = 0; l < axis; ++l)
          sum += by_features[k * axis + l] * q[l] + shares[k * axis + l] * by_q[l];
        by_p[c][k] = sum;
      }
      std::fill_n(by_p[c] + d.functions, 8, 0);
    }
    for (int part = 0; part < d.parts; ++part) differentiate_part(row, part, by_p, add);
  }

  void differentiate_part(Index row, int part, const ByMoments& by_p, bool add) const {
    const Slots<Real> slots(d, this->chunk, row, part);
    const int stride = d.table.stride;
    const int first = d.first_function[part];
    const int width = padded_functions(part);
    for (int j = 0; j < slots.neighbours; ++j) {
      const Slot slot = slots[j];
      const auto at = slots.locate(slot.r[0], slot.first_row);
      const Real* table = d.table.row(at.row);
      const Pack<Real, 4> r = scaled_row<Real>(slot, 1);
      [[maybe_unused]] const Real* gate = strip(slots, slot);
      [[maybe_unused]] const auto sw = static_cast<Real>(slot.sw);
      const Real square = at.offset * at.offset;
      Real by_0 = 0;
      Real by_1 = 0;
      Real by_2 = 0;
      Real by_3 = 0;
      Real by_sw = 0;
      DPTAB_SIMD_SUM(by_0, by_1, by_2, by_3, by_sw)
      for (int k = 0; k < width; ++k) {
        const auto g =
            dptab::detail::channel_of(table, stride, k).value_and_slope(at.offset, square);
        const Real w0 = by_p[0][first + k];
        const Real w1 = by_p[1][first + k];
        const Real w2 = by_p[2][first + k];
        const Real w3 = by_p[3][first + k];
        const Real by_g = r[0] * w0 + r[1] * w1 + r[2] * w2 + r[3] * w3;
        Real factor = 1;
        if constexpr (Gated) {
          by_sw += by_g * g.value * gate[k];
          factor += sw * gate[k];
        }
        const Real value = factor * g.value;
        by_0 += value * w0 + factor * g.slope * by_g;
        by_1 += value * w1;
        by_2 += value * w2;
        by_3 += value * w3;
      }
      slots.write_gradient(j, {{by_0, by_1, by_2, by_3}}, by_sw, add);
    }
  }
};

}  // namespace dptab::potential::detail
