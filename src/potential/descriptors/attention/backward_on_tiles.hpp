#pragma once

#include "blocks/row_moments.hpp"
#include "potential/descriptors/attention/atom_tiles.hpp"

namespace dptab::potential::detail {

struct BackwardOnTiles {
  static constexpr bool reversed = true;

  template <class Team, class Real, int Tiles, int Results>
  KOKKOS_FORCEINLINE_FUNCTION static void prepare(const AtomTiles<Team, Real, Tiles, Results>& a) {
    const RowScales<Real> scales = a.template keep_inputs_and_queries<true>();
    Strip<Real, Results> gradient = a.template load<Results>(a.rows.gradient);
    PerRow<Real> mean_gradients = unstandardize(a, gradient);
    if constexpr (Tiles == Results) a.store(gradient, a.rows.gradient);
    // The teams' factors outgrow the L2 cache, so this one borrows the next one's place if it can.
    constexpr Factor kept = Tiles == Results ? Factor::gradients : Factor::spare;
    PerRow<Real> factors = a.template keep<false>(gradient, kept);
    if constexpr (Tiles < Results) pass_through_skip(a, factors, mean_gradients);
    Strip<Real, Tiles> strip{};
    a.template add_product<Results>(kept, factors, a.layer.outward_transposed, strip);
    factors = a.template keep<true>(strip, Factor::gradients);
    mean_gradients = {{a.squad.over_row(mean_gradients[0]), a.squad.over_row(mean_gradients[1])}};
    if (!a.squad.leads()) return;
    DPTAB_UNROLL
    for (int half = 0; half < 2; ++half) {
      RowRoles<Real> row = a.roles_of(half, scales, a.notes(half).inverse_lengths);
      row.query.log_sum = a.notes(half).log_sum;
      row.query.gradient_factor = factors[half];
      row.query.mean_gradient = mean_gradients[half];
      a.publish(half, row, scales);
    }
  }

  template <class Team, class Real, int Tiles, int Results>
  KOKKOS_FORCEINLINE_FUNCTION static void attend(const AtomTiles<Team, Real, Tiles, Results>& a) {
    PerRow<Real> by_log_factors[roles];
    Strip<Real, Tiles> strip{};
    RowGradient<Real> rows[2] = {};
    differentiate<false>(a, strip, rows, by_log_factors);
    const PerRow<Real> factors = a.template keep<false>(strip, Factor::spare);
    strip = {};
    a.add_product(Factor::spare, factors, a.layer.scores_transposed, strip);
    differentiate<true>(a, strip, rows, by_log_factors);
    DPTAB_UNROLL
    for (int half = 0; half < 2; ++half) {
      const RowGradient<Real> row = a.squad.over_row(rows[half]);
      if (a.squad.leads() && a.row(half) < a.rows.count)
        a.rows.slots[a.row(half)].add(a.rules, row.gate, row.direction);
    }

    const PerRow<Real> scales = a.published_scales().input;
    DPTAB_NO_UNROLL
    for (int role = 0; a.rules.normalize && role < roles; ++role) {
      PerRow<Real> through;
      DPTAB_UNROLL
      for (int half = 0; half < 2; ++half) {
        through[half] = scales[half] * through_length(a.rules, a.notes(half).inverse_lengths[role],
                                                      by_log_factors[0][half]);
      }
      a.add_product(Factor::inputs, through, a.layer.grams[role], strip);
      // Registers cannot be indexed.
      by_log_factors[0] = by_log_factors[1];
      by_log_factors[1] = by_log_factors[2];
    }
    DPTAB_UNROLL
    for (int tile = 0; tile < Tiles; ++tile) {
      const Pack<Real, 4> skipped = a.load(a.rows.gradient, tile);
      const Pack<Real, 2> ones{{1, 1}};
      const Pack<Real, 2> scale = Tiles < Results ? ones : a.by_column(a.layer.skip_scale, tile);
      const Pack<Real, 2> is_channel =
          Tiles < Results ? ones : a.by_column(a.layer.is_channel, tile);
      DPTAB_UNROLL
      for (int i = 0; i < 4; ++i)
        strip.tiles[tile][i] = strip.tiles[tile][i] * is_channel[i % 2] + skipped[i] * scale[i % 2];
    }
    a.store(strip, a.rows.gradient);
  }

 private:
  /// Takes the gradient back through the normalization. Returns the thread's part of its products
  /// with what attention added, which are the sums of weight * dE/dweight. With a reduced input,
  /// those still include what the skip added.
  template <class Team, class Real, int Tiles, int Results>
  KOKKOS_FORCEINLINE_FUNCTION static PerRow<Real> unstandardize(
      const AtomTiles<Team, Real, Tiles, Results>& a, Strip<Real, Results>& gradient) {
    const Real* results = a.rows.state(a.index + 1);
    PerRow<Real> mean_g{};
    PerRow<Real> mean_gz{};
    DPTAB_UNROLL
    for (int tile = 0; tile < Results; ++tile) {
      const Pack<Real, 4> z = a.load(results, tile);
      DPTAB_UNROLL
      for (int i = 0; i < 4; ++i) {
        mean_g[i / 2] += gradient.tiles[tile][i];
        mean_gz[i / 2] += gradient.tiles[tile][i] * z[i];
      }
    }
    const Real per_channel = 1 / static_cast<Real>(a.rules.channels);
    PerRow<Real> inverses;
    PerRow<Real> deviations;
    DPTAB_UNROLL
    for (int half = 0; half < 2; ++half) {
      mean_g[half] = a.squad.over_row(mean_g[half]) * per_channel;
      mean_gz[half] = a.squad.over_row(mean_gz[half]) * per_channel;
      inverses[half] = a.row(half) < a.rows.count ? a.notes(half).inverse_deviation : 1;
      deviations[half] = 1 / inverses[half];
    }
    PerRow<Real> sums{};
    DPTAB_UNROLL
    for (int tile = 0; tile < Results; ++tile) {
      const Pack<Real, 4> z = a.load(results, tile);
      const Pack<Real, 4> skipped = Tiles < Results ? Pack<Real, 4>{} : a.skipped(tile);
      const Pack<Real, 2> is_channel = a.by_column(a.layer.is_channel, tile);
      DPTAB_UNROLL
      for (int i = 0; i < 4; ++i) {
        Real& g = gradient.tiles[tile][i];
        g = before_standardizing(g, z[i], mean_g[i / 2], mean_gz[i / 2], inverses[i / 2]);
        g *= is_channel[i % 2];
        sums[i / 2] += g * (z[i] * deviations[i / 2] - skipped[i]);
      }
    }
    return sums;
  }

  /// Stores the gradient that the skip hands to a reduced input, and takes the skip's part out of
  /// `mean_gradients`.
  template <class Team, class Real, int Tiles, int Results>
  KOKKOS_FORCEINLINE_FUNCTION static void pass_through_skip(
      const AtomTiles<Team, Real, Tiles, Results>& a, const PerRow<Real>& factors,
      PerRow<Real>& mean_gradients) {
    Strip<Real, Tiles> gradient{};
    a.template add_product<Results>(Factor::spare, factors, a.layer.skip_transposed, gradient);
    a.store(gradient, a.rows.gradient);
    const Strip<Real, Tiles> inputs = a.template load<Tiles>(a.rows.state(0));
    gradient.each([&](Real value, int tile, int half, int i) {
      mean_gradients[half] -= value * inputs.tiles[tile][2 * half + i];
    });
  }

  /// Takes the squad's rows as queries or as keys, and computes their weights again. Adds to `sums`
  /// the derivatives by the queries, or by the inputs as keys and values, and to
  /// `rows` the thread's part of those by gates and directions.
  template <bool OfKey, class Team, class Real, int Tiles, int Results>
  KOKKOS_FORCEINLINE_FUNCTION static void differentiate(
      const AtomTiles<Team, Real, Tiles, Results>& a, Strip<Real, Tiles>& sums,
      RowGradient<Real> (&rows)[2], PerRow<Real> (&by_log_factors)[roles]) {
    // Doubles leave room in the registers for half a block.
    constexpr int block = row_block / tile_columns * sizeof(float) / sizeof(Real);
    const RowScales<Real> scales = a.published_scales();
    const PerRow<Real> own = OfKey ? scales.input : scales.query;
    const PerRow<Real> factor =
        a.squad.split ? PerRow<Real>{{1 / own[0], 1 / own[1]}} : PerRow<Real>{{1, 1}};
    const auto products = [&](Factor of_query, int first, std::uint32_t touched) {
      return OfKey ? a.template products<block>(Factor::inputs, of_query, first, touched)
                   : a.template products<block>(of_query, Factor::inputs, first, touched);
    };
    DPTAB_NO_UNROLL
    for (int first = 0; first < a.rows.count; first += block * tile_columns) {
      const auto touch = [&](Factor factor_of_partners) {
        return a.template touch_partners<block>(factor_of_partners, first);
      };
      const std::uint32_t touched =
          a.template touch_records<block>(!OfKey, first) |
          (OfKey ? a.touch_own(Factor::inputs) | touch(Factor::queries) | touch(Factor::gradients)
                 : a.touch_own(Factor::queries) | a.touch_own(Factor::gradients) |
                       touch(Factor::inputs));
      Strip<Real, block> scores = products(Factor::queries, first, touched);
      Strip<Real, block> shares = products(Factor::gradients, first, touched);
      const auto own_role = [&](int row) { return role_of<OfKey>(a, row); };
      const decltype(own_role(0)) own_rows[2] = {own_role(a.row(0)), own_role(a.row(1))};
      DPTAB_UNROLL
      for (int i = 0; i < 2 * block; ++i) {
        const int k = first + a.squad.column(i / 2) + i % 2;
        const auto partner = role_of<!OfKey>(a, k);
        DPTAB_UNROLL
        for (int half = 0; half < 2; ++half) {
          Real& score = scores.tiles[i / 2][2 * half + i % 2];
          Real& share = shares.tiles[i / 2][2 * half + i % 2];
          const PairGradient<Real> found =
              gradient_of(own_rows[half], partner, score, share, a.masks(half, k));
          score = found.by_product;
          share = found.value_share;
          rows[half] = rows[half] + found.row;
        }
      }
      a.add_weighted(scores, factor, OfKey ? Factor::query_columns : Factor::input_columns, first,
                     sums);
      if constexpr (OfKey) a.add_weighted(shares, factor, Factor::gradient_columns, first, sums);
    }
    DPTAB_UNROLL
    for (int half = 0; half < 2; ++half) {
      by_log_factors[OfKey ? as_key : as_query][half] = a.squad.over_row(rows[half].log_factor);
      if (OfKey) by_log_factors[as_value][half] = a.squad.over_row(rows[half].log_value_factor);
      rows[half].log_factor = 0;
    }
  }

  template <bool AsKey, class Atom>
  KOKKOS_FORCEINLINE_FUNCTION static auto role_of(const Atom& a, int row) {
    if constexpr (AsKey) return a.key(row);
    if constexpr (!AsKey) return a.query(row);
  }
};

}  // namespace dptab::potential::detail
