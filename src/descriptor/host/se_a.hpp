#pragma once

// se_a on a CPU, one atom at a time and vectorised over channels.

#include <algorithm>
#include <array>

#include "descriptor/host/for_each.hpp"
#include "table/quintic.hpp"

namespace dptab::detail {

/// The channels whose values and slopes are kept on the stack at once.
inline constexpr int channel_block = 256;

template <class Real>
Fold fold_of(const SeAArrays<Real>& in, Index atom) {
  const Index first = atom * in.per_atom;
  for (int j = 0; in.is_sorted && j < in.per_atom; ++j) {
    if (in.starts_padding(first + j, in.x[first + in.per_atom - 1])) return {j + 1, in.per_atom};
  }
  return {in.per_atom, in.per_atom};
}

/// Calls `body(first channel, channels, value, slope)` with `weight` times G and G' at `slot`.
template <bool WithSlope, class Real, class Body>
void for_each_channel_block(const SeAArrays<Real>& in, Index slot, Real weight, const Body& body) {
  const Location<Real> at = in.table.grid.locate(in.x[slot]);
  const int stride = in.table.stride;
  for (int first = 0; first < in.table.width; first += channel_block) {
    const int count = std::min(channel_block, in.table.width - first);
    const Real* row = in.table.row(at.row) + first;
    alignas(64) Real value[channel_block];
    alignas(64) Real slope[channel_block];
    DPTAB_SIMD
    for (int m = 0; m < count; ++m) {
      value[m] = weight * channel_of(row, stride, m).value(at.offset);
      if constexpr (WithSlope) slope[m] = weight * channel_of(row, stride, m).slope(at.offset);
    }
    body(first, count, value, slope);
  }
}

/// Forward or, with `Tangent`, grad_grad.
template <bool Tangent, class Real>
void sum_se_a_atom(const SeAArrays<Real>& in, const SeADerivativeArrays<const Real>& direction,
                   Real* out, Index atom) {
  const Index width = in.table.width;
  out += atom * in.basis * width;
  std::fill_n(out, in.basis * width, Real(0));
  const Fold fold = fold_of(in, atom);
  for (int j = 0; j < fold.used; ++j) {
    const Index slot = atom * in.per_atom + j;
    const auto add = [&](int first, int count, Real* value, Real* change) {
      const Index element = slot * width + first;
      if constexpr (Tangent) {
        const Real d_x = direction.em_x[slot];
        DPTAB_SIMD
        for (int m = 0; m < count; ++m) change[m] *= d_x;
      }
      if (in.two_embed != nullptr) {
        const Real* two = in.two_embed + element;
        const Real* d_two = Tangent ? direction.two_embed + element : nullptr;
        DPTAB_SIMD
        for (int m = 0; m < count; ++m) {
          if constexpr (Tangent) change[m] += change[m] * two[m] + value[m] * d_two[m];
          value[m] += value[m] * two[m];
        }
      }
      for (int c = 0; c < in.basis; ++c) {
        Real* sums = out + c * width + first;
        const Real em = in.em[slot * in.basis + c];
        const Real d_em = Tangent ? direction.em[slot * in.basis + c] : Real(0);
        DPTAB_SIMD
        for (int m = 0; m < count; ++m) {
          sums[m] += Tangent ? change[m] * em + value[m] * d_em : value[m] * em;
        }
      }
    };
    for_each_channel_block<Tangent>(in, slot, fold.weight<Real>(j), add);
  }
}

/// The gradient of one slot, for any basis and with or without `two_embed`.
template <class Real>
void grad_se_a_slot(const SeAArrays<Real>& in, const Real* dy,
                    const SeADerivativeArrays<Real>& dy_d, Index slot, Real weight) {
  const Index width = in.table.width;
  const auto add = [&](int first, int count, const Real* value, const Real* slope) {
    alignas(64) Real s[channel_block];
    alignas(64) Real factor[channel_block];
    std::fill_n(s, count, Real(0));
    std::fill_n(factor, count, Real(1));
    const Index element = slot * width + first;
    if (in.two_embed != nullptr) {
      const Real* two = in.two_embed + element;
      DPTAB_SIMD
      for (int m = 0; m < count; ++m) factor[m] += two[m];
    }
    for (int c = 0; c < in.basis; ++c) {
      const Real* weights = dy + c * width + first;
      const Real em = in.em[slot * in.basis + c];
      Real d_em = 0;
      DPTAB_SIMD_SUM(d_em)
      for (int m = 0; m < count; ++m) {
        s[m] += em * weights[m];
        d_em += value[m] * factor[m] * weights[m];
      }
      dy_d.em[slot * in.basis + c] += d_em;
    }
    Real d_x = 0;
    DPTAB_SIMD_SUM(d_x)
    for (int m = 0; m < count; ++m) d_x += slope[m] * factor[m] * s[m];
    dy_d.em_x[slot] += d_x;
    if (in.two_embed != nullptr) {
      Real* d_two = dy_d.two_embed + element;
      DPTAB_SIMD
      for (int m = 0; m < count; ++m) d_two[m] = value[m] * s[m];
    }
  };
  for_each_channel_block<true>(in, slot, weight, add);
}

/// The dot products of two functions of the channel with each of the four rows of `dy`.
template <class Real, class Functions>
std::array<std::array<Real, 4>, 2> dot_with_basis(const Real* dy, int width,
                                                  const Functions& functions) {
  const Real* dy1 = dy + width;
  const Real* dy2 = dy1 + width;
  const Real* dy3 = dy2 + width;
  // Compilers keep a vector reduction in registers only for named scalars.
  Real a0 = 0, a1 = 0, a2 = 0, a3 = 0, b0 = 0, b1 = 0, b2 = 0, b3 = 0;  // NOLINT
  DPTAB_SIMD_SUM(a0, a1, a2, a3, b0, b1, b2, b3)
  for (int m = 0; m < width; ++m) {
    const Real a = functions(m).value;
    const Real b = functions(m).slope;
    a0 += a * dy[m], a1 += a * dy1[m], a2 += a * dy2[m], a3 += a * dy3[m];
    b0 += b * dy[m], b1 += b * dy1[m], b2 += b * dy2[m], b3 += b * dy3[m];
  }
  return {{{a0, a1, a2, a3}, {b0, b1, b2, b3}}};
}

/// Each slot fetches a share of the next atom's inputs; all at once they would stall the core.
template <class Real>
void prefetch_next_atom(const SeAArrays<Real>& in, const Real* dy, Index slot, Index share) {
  constexpr int line = 64 / sizeof(Real);
  const Index size = Index{4} * in.table.width;
  __builtin_prefetch(in.em + (slot + in.per_atom) * 4);
  for (const Index offset : {2 * share * line, (2 * share + 1) * line}) {
    if (offset < size) __builtin_prefetch(dy + size + offset);
  }
}

/// `grad_se_a_slot` for all slots of an atom, with a basis of 4 and no `two_embed`. Neighbours
/// sorted by distance often share a row; it is then contracted with `dy` once, for all of them.
template <class Real>
void grad_plain_se_a_slots(const SeAArrays<Real>& in, const Real* dy,
                           const SeADerivativeArrays<Real>& dy_d, Index first, const Fold& fold) {
  const int stride = in.table.stride;
  const int width = in.table.width;
  std::array<Quintic<Real>, 4> contracted{};
  int contracted_row = -1;
  const bool has_next_atom = first + in.per_atom < in.count();
  for_each_located(in, first, first + fold.used, [&](Index slot, Location<Real> at, int next_row) {
    const Real* row = in.table.row(at.row);
    if (has_next_atom) prefetch_next_atom(in, dy, slot, slot - first);
    if (at.row == next_row && at.row != contracted_row) {
      contracted_row = at.row;
      for (int k = 0; k < 6; k += 2) {
        const Real* even = row + k * stride;
        const Real* odd = even + stride;
        const auto sums = dot_with_basis(dy, width, [=](int m) {
          return ValueAndSlope<Real>{even[m], odd[m]};
        });
        for (int c = 0; c < 4; ++c) {
          contracted[c].a[k] = sums[0][c];
          contracted[c].a[k + 1] = sums[1][c];
        }
      }
    }

    std::array<std::array<Real, 4>, 2> sums{};
    if (at.row == contracted_row) {
      for (int c = 0; c < 4; ++c) {
        const ValueAndSlope<Real> g = contracted[c].value_and_slope(at.offset);
        sums[0][c] = g.value;
        sums[1][c] = g.slope;
      }
    } else {
      // Beyond the table the row is a line, and the square could overflow. Infinity gives NaN.
      const Real square = at.offset * (at.row > in.table.grid.last_row ? Real(0) : at.offset);
      sums = dot_with_basis(dy, width, [=](int m) {
        return channel_of(row, stride, m).value_and_slope(at.offset, square);
      });
    }
    const Real weight = fold.weight<Real>(static_cast<int>(slot - first));
    const Real* em = in.em + slot * 4;
    const auto& [values, slopes] = sums;
    dy_d.em_x[slot] = weight * ((slopes[0] * em[0] + slopes[1] * em[1]) +
                                (slopes[2] * em[2] + slopes[3] * em[3]));
    for (int c = 0; c < 4; ++c) dy_d.em[slot * 4 + c] = weight * values[c];
  });
}

template <class Real>
void grad_se_a_atom(const SeAArrays<Real>& in, const Real* dy,
                    const SeADerivativeArrays<Real>& dy_d, Index atom) {
  const Index width = in.table.width;
  const Index first = atom * in.per_atom;
  const Fold fold = fold_of(in, atom);
  std::fill_n(dy_d.em_x + first, in.per_atom, Real(0));
  std::fill_n(dy_d.em + first * in.basis, Index{in.per_atom} * in.basis, Real(0));
  dy += atom * in.basis * width;
  if (in.two_embed != nullptr) {
    std::fill_n(dy_d.two_embed + (first + fold.used) * width, (fold.slots - fold.used) * width,
                Real(0));
  } else if (in.basis == 4) {
    return grad_plain_se_a_slots(in, dy, dy_d, first, fold);
  }
  for (int j = 0; j < fold.used; ++j) grad_se_a_slot(in, dy, dy_d, first + j, fold.weight<Real>(j));
}

}  // namespace dptab::detail
