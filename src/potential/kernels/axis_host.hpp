#pragma once

// The CPU's loops for what axis_team.hpp describes. The moments are laid out (4, width) here.

#include "potential/kernels/slots.hpp"
#include "table/quintic.hpp"

namespace dptab::potential::detail {

template <class Real, bool Gated>
struct AxisOnHost {
  TabulatedDescriptor<Real> d;
  Chunk chunk;
  Features<Real> features;

  Real* moments(Index row) const {
    return features.moments + (row * features.moments_per_row + d.first_moment) * 4;
  }
  Real* columns(Index row) const {
    return features.values + row * features.columns + d.first_column;
  }
  const Real* strip(const Slots<Real>& slots, const Slot& slot) const {
    return Gated ? d.gates + Index{slots.first_pair + slot.type} * d.table.width : nullptr;
  }

  void forward(Index row) const {
    const int width = d.table.width;
    const int stride = d.table.stride;
    const Slots<Real> slots(d, chunk, row);
    Real* p = moments(row);
    std::fill_n(p, 4 * width, 0);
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
        for (int c = 0; c < 4; ++c) p[c * width + k] += r[c] * value;
      }
    }

    const int axis = d.axis;
    for (int k = 0; k < d.functions; ++k) {
      Real* out = columns(row) + k * axis;
      const Pack<Real, 4> own{{p[k], p[width + k], p[2 * width + k], p[3 * width + k]}};
      DPTAB_SIMD
      for (int l = 0; l < axis; ++l) {
        out[l] = own[0] * p[l] + own[1] * p[width + l] + own[2] * p[2 * width + l] +
                 own[3] * p[3 * width + l];
      }
    }
  }

  void backward(Index row, bool add) const {
    const int width = d.table.width;
    const int stride = d.table.stride;
    const int axis = d.axis;
    const Real* p = moments(row);
    Real by_p[4 * max_tabulated_channels];
    std::fill_n(by_p, 4 * width, 0);
    for (int k = 0; k < d.functions; ++k) {
      const Real* by_feature = columns(row) + k * axis;
      for (int c = 0; c < 4; ++c) {
        const Real own = p[c * width + k];
        Real sum = 0;
        DPTAB_SIMD_SUM(sum)
        for (int l = 0; l < axis; ++l) {
          sum += by_feature[l] * p[c * width + l];
          by_p[c * width + l] += by_feature[l] * own;
        }
        by_p[c * width + k] += sum;
      }
    }

    const Slots<Real> slots(d, chunk, row);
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
        auto g = dptab::detail::channel_of(table, stride, k).value_and_slope(at.offset, square);
        const Real by_g = r[0] * by_p[k] + r[1] * by_p[width + k] + r[2] * by_p[2 * width + k] +
                          r[3] * by_p[3 * width + k];
        if constexpr (Gated) {
          by_sw += by_g * g.value * gate[k];
          g.value *= 1 + sw * gate[k];
          g.slope *= 1 + sw * gate[k];
        }
        by_0 += g.value * by_p[k] + g.slope * by_g;
        by_1 += g.value * by_p[width + k];
        by_2 += g.value * by_p[2 * width + k];
        by_3 += g.value * by_p[3 * width + k];
      }
      slots.write_gradient(j, {{by_0, by_1, by_2, by_3}}, by_sw, add);
    }
  }
};

}  // namespace dptab::potential::detail
