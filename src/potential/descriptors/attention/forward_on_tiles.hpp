#pragma once

#include "blocks/row_moments.hpp"
#include "potential/descriptors/attention/atom_tiles.hpp"

namespace dptab::potential::detail {

struct ForwardOnTiles {
  static constexpr bool reversed = false;

  template <class Team, class Real, int Tiles, int Results>
  KOKKOS_FORCEINLINE_FUNCTION static void prepare(const AtomTiles<Team, Real, Tiles, Results>& a) {
    const RowScales<Real> scales = a.template keep_inputs_and_queries<false>();
    DPTAB_NO_UNROLL
    for (int role = 0; role < roles; ++role) {
      PerRow<Real> inverse{{1, 1}};
      if (a.rules.normalize) {
        Strip<Real, Tiles> vector{};
        a.add_product(Factor::inputs, scales.input, a.layer.roots[role], vector);
        PerRow<Real> squares{};
        vector.each([&](Real value, int, int half, int) { squares[half] += value * value; });
        inverse = {{inverse_length(a.rules, a.squad.over_row(squares[0])),
                    inverse_length(a.rules, a.squad.over_row(squares[1]))}};
      }
      if (!a.squad.leads()) continue;
      a.notes(0).inverse_lengths[role] = inverse[0];
      a.notes(1).inverse_lengths[role] = inverse[1];
    }
    if (!a.squad.leads()) return;
    DPTAB_UNROLL
    for (int half = 0; half < 2; ++half)
      a.publish(half, a.roles_of(half, scales, a.notes(half).inverse_lengths), scales);
  }

  template <class Team, class Real, int Tiles, int Results>
  KOKKOS_FORCEINLINE_FUNCTION static void attend(const AtomTiles<Team, Real, Tiles, Results>& a) {
    Strip<Real, Tiles> sums{};
    const PerRow<Real> factors = sum_values(a, sums);
    // No other squad reads these queries on the way forward.
    const PerRow<Real> scales = a.template keep<false>(sums, Factor::queries);
    Strip<Real, Results> strip{};
    if constexpr (Tiles < Results) {
      a.add_product(Factor::inputs, a.published_scales().input, a.layer.skip, strip);
    } else {
      DPTAB_UNROLL
      for (int tile = 0; tile < Tiles; ++tile) strip.tiles[tile] = a.skipped(tile);
    }
    a.add_product(Factor::queries, {{scales[0] * factors[0], scales[1] * factors[1]}},
                  a.layer.outward, strip);
    standardize(a, strip);
    a.store(strip, a.rows.state(a.index + 1));
  }

 private:
  /// A softmax in one pass: the sums shrink whenever a larger logit turns up. Returns what they are
  /// still to be multiplied by.
  template <class Team, class Real, int Tiles, int Results>
  KOKKOS_FORCEINLINE_FUNCTION static PerRow<Real> sum_values(
      const AtomTiles<Team, Real, Tiles, Results>& a, Strip<Real, Tiles>& sums) {
    constexpr int block = row_block / tile_columns;
    PerRow<Real> largest{{-Real{INFINITY}, -Real{INFINITY}}};
    PerRow<Real> totals{};
    DPTAB_NO_UNROLL
    for (int first = 0; first < a.rows.count; first += row_block) {
      const std::uint32_t touched = a.touch_own(Factor::queries) |
                                    a.template touch_records<block>(true, first) |
                                    a.template touch_partners<block>(Factor::inputs, first);
      Strip<Real, block> weights =
          a.template products<block>(Factor::queries, Factor::inputs, first, touched);
      Strip<Real, block> logits;
      const Query<Real> queries[2] = {a.query(a.row(0)), a.query(a.row(1))};
      const PerRow<Real> before = largest;
      DPTAB_UNROLL
      for (int i = 0; i < 2 * block; ++i) {
        const int k = first + a.squad.column(i / 2) + i % 2;
        const Key<Real> key = a.key(k);
        DPTAB_UNROLL
        for (int half = 0; half < 2; ++half) {
          Real& weight = weights.tiles[i / 2][2 * half + i % 2];
          const Pair<Real> pair(queries[half], key, weight, a.masks(half, k));
          logits.tiles[i / 2][2 * half + i % 2] = pair.logit();
          largest[half] = std::fmax(largest[half], pair.logit());
          weight = pair.after_softmax();
        }
      }
      PerRow<Real> shifts;
      PerRow<Real> shrinking;
      DPTAB_UNROLL
      for (int half = 0; half < 2; ++half) {
        largest[half] = a.squad.over_row(largest[half], Max{});
        shifts[half] = softmax_shift(largest[half]);
        shrinking[half] = exp_of_nonpositive(before[half] - shifts[half]);
        totals[half] *= shrinking[half];
      }
      weights.each([&](Real& weight, int tile, int half, int i) {
        const Real term = exp_of_nonpositive(logits.tiles[tile][2 * half + i] - shifts[half]);
        totals[half] += term;
        weight *= term;
      });
      sums.each([&](Real& sum, int, int half, int) { sum *= shrinking[half]; });
      a.add_weighted(weights, {{1, 1}}, Factor::input_columns, first, sums);
    }
    DPTAB_UNROLL
    for (int half = 0; half < 2; ++half) {
      totals[half] = a.squad.over_row(totals[half]);
      if (a.squad.leads())
        a.notes(half).log_sum = log_sum_of(softmax_shift(largest[half]), totals[half]);
    }
    return {{softmax_factor(totals[0]), softmax_factor(totals[1])}};
  }

  /// The columns beyond the channels come as zeros.
  template <class Team, class Real, int Tiles, int Results>
  KOKKOS_FORCEINLINE_FUNCTION static void standardize(
      const AtomTiles<Team, Real, Tiles, Results>& a, Strip<Real, Results>& strip) {
    const Real per_channel = 1 / static_cast<Real>(a.rules.channels);
    const auto means = [&](const PerRow<Real>& sums) {
      return PerRow<Real>{
          {a.squad.over_row(sums[0]) * per_channel, a.squad.over_row(sums[1]) * per_channel}};
    };
    PerRow<Real> sums{};
    strip.each([&](Real value, int, int half, int) { sums[half] += value; });
    const PerRow<Real> estimates = means(sums);
    PerRow<Real> squares = sums = {};
    strip.each([&](Real value, int tile, int half, int i) {
      const Real rest = value - estimates[half] * a.by_column(a.layer.is_channel, tile)[i];
      sums[half] += rest;
      squares[half] += rest * rest;
    });
    sums = means(sums);
    squares = means(squares);
    RowMoments<Real> moments[2];
    DPTAB_UNROLL
    for (int half = 0; half < 2; ++half) {
      moments[half] =
          RowMoments<Real>::from(estimates[half], sums[half], squares[half], a.layer.epsilon);
      if (a.squad.leads()) a.notes(half).inverse_deviation = moments[half].inverse_deviation;
    }
    DPTAB_UNROLL
    for (int tile = 0; tile < Results; ++tile) {
      const Pack<Real, 2> is_channel = a.by_column(a.layer.is_channel, tile);
      const Pack<Real, 2> is_one = a.by_column(a.layer.is_one, tile);
      DPTAB_UNROLL
      for (int i = 0; i < 4; ++i) {
        Real& value = strip.tiles[tile][i];
        value = moments[i / 2].standardize(value) * is_channel[i % 2] + is_one[i % 2];
      }
    }
  }
};

}  // namespace dptab::potential::detail
