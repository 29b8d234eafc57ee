#pragma once

// The small matrix products between an atom's moments and its features, by one wave. Each lane
// keeps four columns' worth of one factor in registers.

#include "descriptor/team/row_pack.hpp"
#include "potential/descriptors/se_a/arrays.hpp"

namespace dptab::potential::detail {

/// One butterfly step that reduces two values with one shuffle. Of two lanes that differ in `bit`,
/// the one that has it gets the sum of their `set`, and the other that of their `clear`.
template <class Team, class Real>
KOKKOS_FORCEINLINE_FUNCTION Real split_sum(const Team& team, int bit, Real clear, Real set) {
  const bool is_set = (team.lane() & bit) != 0;
  // Without the signs, nvcc chooses between two addresses and puts the values in local memory.
  const Real kept = is_set ? +set : +clear;
  const Real given = is_set ? +clear : +set;
  return kept + team.shuffle_xor(given, bit);
}

/// Sums four values over the lanes at distances `low`, 2 `low` and so on below `high`. A lane gets
/// only the sum of component `lane / low % 4`, which takes a third of the shuffles that all would.
template <class Team, class Real>
KOKKOS_FORCEINLINE_FUNCTION Real spread_sum(const Team& team, const Pack<Real, 4>& values, int low,
                                            int high) {
  const Real first = split_sum(team, low, values[0], values[1]);
  const Real second = split_sum(team, low, values[2], values[3]);
  Real sum = split_sum(team, 2 * low, first, second);
  DPTAB_UNROLL
  for (int distance = 4 * low; distance < high; distance *= 2)
    sum += team.shuffle_xor(sum, distance);
  return sum;
}

/// The same for four packs: a lane gets the whole sum of pack `lane / low % 4`.
template <class Team, class Real>
KOKKOS_FORCEINLINE_FUNCTION Pack<Real, 4> spread_packs(const Team& team, const Pack<Real, 4>* packs,
                                                       int low) {
  Pack<Real, 4> sums;
  DPTAB_UNROLL
  for (int c = 0; c < 4; ++c) {
    const Pack<Real, 4> values{{packs[0][c], packs[1][c], packs[2][c], packs[3][c]}};
    sums[c] = spread_sum(team, values, low, Team::wave_size);
  }
  return sums;
}

/// A wave's moments in scratch, or the derivatives by them: four components for each function.
template <class Team, class Real>
struct Moments {
  const Team& team;
  ScratchSlot<Pack<Real, 4>> slot;
  int first;

  KOKKOS_FORCEINLINE_FUNCTION Moments operator+(int k) const { return {team, slot, first + k}; }
  KOKKOS_FORCEINLINE_FUNCTION Pack<Real, 4> operator[](int k) const {
    return team.scratch(slot).load(first + k);
  }
  KOKKOS_FORCEINLINE_FUNCTION void store(int k, const Pack<Real, 4>& value) const {
    team.scratch(slot).store(first + k, value);
  }
  KOKKOS_FORCEINLINE_FUNCTION void put_component(int k, int c, Real value, bool add) const {
    const auto components = team.scratch(slot_as<Real>(slot));
    const int at = 4 * (first + k) + c;
    components.store(at, add ? components.load(at) + value : value);
  }
};

/// Four lanes take 16 columns of a row of a (functions, axis) matrix, and the wave several rows.
/// `Aligned` says that every fourth column of each matrix starts on 16 bytes.
template <class Team, class Real, bool Aligned>
class AxisColumns {
  using Four = Pack<Real, 4>;
  using InScratch = Moments<Team, Real>;
  static constexpr int n = pack_size<Real>;
  static constexpr int rows_at_once = Team::wave_size / 4;

 public:
  KOKKOS_FORCEINLINE_FUNCTION AxisColumns(const Team& team, int functions, int axis,
                                          const ProductRow* rows)
      : team_(team), functions_(functions), axis_(axis), rows_(rows) {}

  /// to[l] = the sum over k of matrix[k, l] times p[k]. A `Ragged` one is laid out as the features.
  template <bool Ragged>
  KOKKOS_FORCEINLINE_FUNCTION void sum_columns(const Real* matrix, const InScratch& p,
                                               const InScratch& to) const {
    each_tile([&](int l) {
      Four sums[4] = {};
      each_row<n>([&](int k) { return load<Ragged>(matrix, k, l); },
                  [&](int k, const Four& entries) {
                    if (k >= functions_) return;
                    const Four moment = p[k];
                    DPTAB_UNROLL
                    for (int i = 0; i < 4; ++i) add_scaled(sums[i], moment, entries[i]);
                  });
      const Four sum = spread_packs(team_, sums, 4);
      const int own = column(l, team_.lane() / 4);
      if (team_.lane() < 16 && own < axis_) to.store(own, sum);
    });
    team_.wave_sync();
  }

  /// features[k, l] = p[k] · q[l].
  KOKKOS_FORCEINLINE_FUNCTION void write_features(const InScratch& p, const InScratch& q,
                                                  Real* features) const {
    each_tile([&](int l) {
      Four columns[4];
      load_axis(q, l, columns);
      DPTAB_NO_UNROLL
      for (int k = team_.lane() / 4; k < functions_ && l < axis_; k += rows_at_once) {
        const Four moment = p[k];
        const ProductRow row = row_of<true>(k);
        Real* to = features + row.first;
        DPTAB_UNROLL
        for (int first = 0; first < 4; first += width) {
          Pack<Real, width> part;
          DPTAB_UNROLL
          for (int i = 0; i < width; ++i) part[i] = dot(moment, columns[first + i]);
          if (column(l, first) < row.count)
            store_pack<Access::streaming>(team_, to + column(l, first), part);
        }
      }
    });
  }

  /// to[k] = the sum over l of a[k, l] times x[l], and of b[k, l] times y[l]. `a` is ragged.
  KOKKOS_FORCEINLINE_FUNCTION void sum_rows(const Real* a, const InScratch& x, const Real* b,
                                            const InScratch& y, const InScratch& to) const {
    each_tile([&](int l) {
      Four of_a[4];
      Four of_b[4];
      load_axis(x, l, of_a);
      load_axis(y, l, of_b);
      each_row<n / 2>(
          [&](int k) {
            return Pack<Four, 2>{{load<true>(a, k, l), load<false>(b, k, l)}};
          },
          [&](int k, const Pack<Four, 2>& rows) {
            Four sum{};
            DPTAB_UNROLL
            for (int i = 0; i < 4; ++i) {
              add_scaled(sum, of_a[i], rows[0][i]);
              add_scaled(sum, of_b[i], rows[1][i]);
            }
            const Real mine = spread_sum(team_, sum, 1, 4);
            if (k < functions_) to.put_component(k, team_.lane() % 4, mine, l >= 16);
          });
    });
    team_.wave_sync();
  }

 private:
  static constexpr int width = Aligned ? n : 1;  ///< of an access

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each_tile(const Body& body) const {
    DPTAB_NO_UNROLL
    for (int first = 0; first < axis_; first += 16) body(first + team_.lane() % 4 * n);
  }

  /// The lane's column i, if its first is l: each access of four lanes covers whole sectors.
  KOKKOS_FORCEINLINE_FUNCTION static int column(int l, int i) { return l + i / n * 4 * n + i % n; }

  /// Calls `use(k, load_row(k))` with `Ahead` loads in flight. Beyond the last row, which then is
  /// loaded again, k goes on counting.
  template <int Ahead, class Load, class Use>
  KOKKOS_FORCEINLINE_FUNCTION void each_row(const Load& load_row, const Use& use) const {
    constexpr int ahead = Aligned ? Ahead : 1;
    DPTAB_NO_UNROLL
    for (int first = 0; first < functions_; first += ahead * rows_at_once) {
      const auto row = [&](int i) { return first + i * rows_at_once + team_.lane() / 4; };
      decltype(load_row(0)) rows[ahead];
      DPTAB_UNROLL
      for (int i = 0; i < ahead; ++i) rows[i] = load_row(smaller(row(i), functions_ - 1));
      DPTAB_UNROLL
      for (int i = 0; i < ahead; ++i) use(row(i), rows[i]);
    }
  }

  template <bool Ragged>
  KOKKOS_FORCEINLINE_FUNCTION ProductRow row_of(int k) const {
    if constexpr (Ragged) return team_.template load<ProductRow, Access::constant>(rows_ + k);
    return {static_cast<std::uint16_t>(k * axis_), static_cast<std::uint16_t>(axis_)};
  }

  /// Loads the lane's four columns of row k. Beyond the row it repeats the last ones, since a load
  /// under a condition would wait for the one before. Of a ragged matrix it then gives zeros.
  template <bool Ragged>
  KOKKOS_FORCEINLINE_FUNCTION Four load(const Real* matrix, int k, int l) const {
    const ProductRow row = row_of<Ragged>(k);
    Four entries;
    DPTAB_UNROLL
    for (int first = 0; first < 4; first += width) {
      const auto part = load_pack<width, Access::constant>(
          team_, matrix + (row.first + smaller(column(l, first), row.count - width)));
      DPTAB_UNROLL
      for (int i = 0; i < width; ++i)
        entries[first + i] = Ragged && column(l, first) >= row.count ? 0 : part[i];
    }
    return entries;
  }

  /// Loads the lane's four columns of `from`, with zeros beyond the axis.
  KOKKOS_FORCEINLINE_FUNCTION void load_axis(const InScratch& from, int l, Four (&to)[4]) const {
    DPTAB_UNROLL
    for (int i = 0; i < 4; ++i) {
      to[i] = {};
      if (column(l, i) < axis_) to[i] = from[column(l, i)];
    }
  }

  const Team& team_;
  int functions_;
  int axis_;
  const ProductRow* rows_;
};

}  // namespace dptab::potential::detail
