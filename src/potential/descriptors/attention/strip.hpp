#pragma once

// Products on a GPU's matrix units, by a squad of 32 threads that owns 16 rows. In single precision
// a factor is the sum of two 16-bit floats, times a power of two for each of its rows.

#include "potential/dense/half_split.hpp"
#include "potential/descriptors/attention/tiles.hpp"

namespace dptab::potential::detail {

/// A number for each of a thread's two rows.
template <class Real>
using PerRow = Pack<Real, 2>;

/// A thread's part of 16 rows: of each tile, two neighbouring columns in each of two rows.
template <class Real, int Tiles>
struct Strip {
  static constexpr int steps = divide_up(Tiles, tiles_per_step<Real>);
  Pack<Real, 4> tiles[Tiles];

  /// Calls `body(value, tile, half, column within the pair)`.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each(const Body& body) {
    DPTAB_UNROLL
    for (int i = 0; i < 4 * Tiles; ++i) body(tiles[i / 4][i % 4], i / 4, i / 2 % 2, i % 2);
  }
};

/// The two rows' shares of one step of a left factor.
using LeftShares = Pack<TileShare, 2>;

/// Where the shares of a right factor are: at `first[step * by_step + tile * by_tile]`.
template <Access How>
struct RightShares {
  const TileShare* first;
  int by_step;
  int by_tile;
};

/// Every function that multiplies, reduces or stores by columns is called by the whole wave.
template <class Team, class Real>
struct Squad {
  static constexpr bool split = std::is_same_v<Real, float>;
  static constexpr int step_tiles = tiles_per_step<Real>;
  const Team& team;
  std::uint32_t zero;  ///< see `TileWork::zero`

  KOKKOS_FORCEINLINE_FUNCTION int member() const { return team.rank() % squad_size; }
  KOKKOS_FORCEINLINE_FUNCTION int row(int half) const { return half * half_tile + member() / 4; }
  /// The first of the thread's two.
  KOKKOS_FORCEINLINE_FUNCTION int column(int tile) const {
    return tile * tile_columns + member() % 4 * 2;
  }
  /// True in one of the four threads that share two rows.
  KOKKOS_FORCEINLINE_FUNCTION bool leads() const { return member() % 4 == 0; }

  template <class T, class Op = Sum>
  KOKKOS_FORCEINLINE_FUNCTION T over_row(const T& value, Op op = {}) const {
    return wave_reduce(team, value, op, 4);
  }

  /// Divides each row by a power of two that suits 16-bit floats, and returns those.
  template <int Tiles>
  KOKKOS_FORCEINLINE_FUNCTION PerRow<Real> rescale(Strip<Real, Tiles>& strip) const {
    PerRow<Real> scales{{1, 1}};
    if constexpr (split) {
      const auto larger = [](float a, float b) { return fmaxf(a, b); };
      PerRow<float> largest{{smallest_half_scaled, smallest_half_scaled}};
      strip.each([&](float value, int, int half, int) {
        largest[half] = fmaxf(largest[half], fabsf(value));
      });
      const HalfScale found[2] = {HalfScale(over_row(largest[0], larger)),
                                  HalfScale(over_row(largest[1], larger))};
      strip.each([&](float& value, int, int half, int) { value *= found[half].inverse; });
      scales = {{found[0].scale, found[1].scale}};
    }
    return scales;
  }

  /// One step of a rescaled strip, as a left factor.
  template <int Tiles>
  KOKKOS_FORCEINLINE_FUNCTION static LeftShares left_of(const Strip<Real, Tiles>& strip, int step) {
    const Pack<Real, 4>& first = strip.tiles[step * step_tiles];
    const int next = step * step_tiles + 1;
    const Pack<Real, 4> last = next < Tiles ? strip.tiles[next] : Pack<Real, 4>{};
    return {{share_of(first[0], first[1], last[0], last[1]),
             share_of(first[2], first[3], last[2], last[3])}};
  }

  /// Stores a rescaled strip as (half, step, thread) shares. It can then be a left factor, or its
  /// rows the columns of a right one.
  template <int Tiles>
  KOKKOS_FORCEINLINE_FUNCTION void store_by_rows(const Strip<Real, Tiles>& strip,
                                                 TileShare* to) const {
    constexpr int steps = Strip<Real, Tiles>::steps;
    DPTAB_UNROLL
    for (int step = 0; step < steps; ++step) {
      const LeftShares shares = left_of(strip, step);
      team.template store<TileShare>(to + step * squad_size + member(), shares[0]);
      team.template store<TileShare>(to + (steps + step) * squad_size + member(), shares[1]);
    }
  }

  /// Stores a rescaled strip as (step, tile, thread) shares, which make it rows of a right factor.
  /// A share has neighbouring rows of one column, so the threads of two rows swap a column.
  template <int Tiles>
  KOKKOS_FORCEINLINE_FUNCTION void store_by_columns(const Strip<Real, Tiles>& strip,
                                                    TileShare* to) const {
    const bool odd = member() / 4 % 2 == 1;
    to += 4 * (column(0) + (odd ? 1 : 0)) + member() / 8;
    DPTAB_UNROLL
    for (int tile = 0; tile < Tiles; ++tile) {
      const Pack<Real, 4>& own = strip.tiles[tile];
      const PerRow<Real> got =
          team.shuffle_xor(PerRow<Real>{{odd ? own[0] : own[1], odd ? own[2] : own[3]}}, 4);
      const Real rows[4] = {odd ? got[0] : own[0], odd ? own[1] : got[0], odd ? got[1] : own[2],
                            odd ? own[3] : got[1]};
      team.template store<TileShare>(to + tile * squad_size,
                                     share_of(rows[0], rows[1], rows[2], rows[3]));
      if constexpr (!split)
        team.template store<TileShare>(to + (Tiles + tile) * squad_size,
                                       share_of(rows[2], rows[3], 0, 0));
    }
  }

  /// Brings `Count` shares into the L1 cache, or with several `Parts` only one of those, by loading
  /// a word of each 32 bytes. A product then waits for memory once, and not in each of its steps.
  /// Returns 0, which has to be used if the loads are to stay.
  template <int Count, int Parts = 1, Access How = Access::normal>
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t touch(const void* first, int part = 0) const {
    constexpr int sectors = Count / 2;
    constexpr int per_part = divide_up(sectors, Parts);
    constexpr int loads = divide_up(per_part, squad_size);
    static_assert(loads * squad_size <= sectors);
    const int start = smaller(part % Parts * per_part, sectors - loads * squad_size);
    // Each thread takes a word from another bank.
    const auto* words = static_cast<const std::uint32_t*>(first) + 8 * (start + member()) + row(0);
    std::uint32_t all = 0;
    DPTAB_UNROLL
    for (int i = 0; i < loads; ++i)
      all |= team.template load<std::uint32_t, How>(words + 8 * squad_size * i);
    return all & zero;
  }

  /// One of the `Steps` steps of what `store_by_rows` has stored.
  template <int Steps>
  KOKKOS_FORCEINLINE_FUNCTION LeftShares load_left(const TileShare* from, int step) const {
    from += member();
    from += static_cast<unsigned>(step * squad_size);
    return {{team.template load<TileShare>(from),
             team.template load<TileShare>(from + Steps * squad_size)}};
  }

  /// Adds `factor` times the product of `left(step)` and `right` to `sums`. The tiles go in two
  /// groups, and a group is fetched while the one before it is multiplied. The `wave_sync` keep the
  /// compiler from putting those loads off until their use. Either one also ends the squad's
  /// touching of the left factor, so the caller may store over that afterwards.
  template <int Steps, bool Unrolled, int Tiles, class Left, Access How>
  KOKKOS_FORCEINLINE_FUNCTION void multiply_add(const Left& left, const RightShares<How>& right,
                                                const PerRow<Real>& factor,
                                                Strip<Real, Tiles>& sums) const {
    constexpr int front = Tiles / 2;
    LeftTiles own = tiles_of(split && !Unrolled ? fresh(left(0)) : left(0), factor);
    Pack<TileShare, front> first = fetch<0, front>(right, 0);
    const auto take = [&](int step) {
      const auto second = fetch<front, Tiles - front>(right, step);
      team.wave_sync();
      multiply_group<0>(own, first, factor, sums);
      // A loop fetches its last step twice: a choice would cost it a copy of every register.
      const int next = smaller(step + 1, Steps - 1);
      const LeftShares following = left(next);
      if (!Unrolled || next > step) first = fetch<0, front>(right, next);
      team.wave_sync();
      multiply_group<front>(own, second, factor, sums);
      own = tiles_of(split && !Unrolled ? fresh(following) : following, factor);
    };
    if constexpr (Unrolled) {
      DPTAB_UNROLL
      for (int step = 0; step < Steps; ++step) take(step);
    } else {
      DPTAB_NO_UNROLL
      for (int step = 0; step < Steps; ++step) take(step);
    }
  }

  /// The product of what `store_by_rows` has left at `left` with a few tiles of `right`.
  template <int Steps, int Tiles>
  KOKKOS_FORCEINLINE_FUNCTION Strip<Real, Tiles> multiply(
      const TileShare* left, const RightShares<Access::normal>& right) const {
    // The small terms have sums of their own, so that only one rounding in each step counts.
    Strip<Real, Tiles> large{};
    Strip<Real, Tiles> small{};
    LeftShares next_left = load_left<Steps>(left, 0);
    Pack<TileShare, Tiles> next = fetch<0, Tiles>(right, 0);
    DPTAB_UNROLL
    for (int step = 0; step < Steps; ++step) {
      const LeftTiles own = tiles_of(fresh(next_left), {{1, 1}});
      const Pack<TileShare, Tiles> group = next;
      if (step + 1 < Steps) {
        next_left = load_left<Steps>(left, step + 1);
        next = fetch<0, Tiles>(right, step + 1);
      }
      team.wave_sync();
      DPTAB_UNROLL
      for (int i = 0; i < terms * Tiles; ++i) {
        const int term = i / Tiles;
        multiply_term(term, own, group[i % Tiles],
                      split && term != 1 ? small.tiles[i % Tiles] : large.tiles[i % Tiles]);
      }
    }
    if constexpr (split)
      large.each([&](Real& sum, int n, int half, int i) { sum += small.tiles[n][2 * half + i]; });
    return large;
  }

 private:
  /// In double, a share has only the first two.
  KOKKOS_FORCEINLINE_FUNCTION static TileShare share_of(Real a, Real b, [[maybe_unused]] Real c,
                                                        [[maybe_unused]] Real d) {
    if constexpr (split) {
      const SplitPair first(a, b);
      const SplitPair second(c, d);
      return {{first.high, second.high, first.low, second.low}};
    } else {
      return bit_cast<TileShare>(Pack<double, 2>{{a, b}});
    }
  }

  /// A step of a left factor as the matrix unit takes it: its high and its low part, or in double
  /// its two columns.
  using LeftTiles = Pack<std::conditional_t<split, Pack<HalfPair, 4>, Pack<double, 2>>, 2>;
  /// The products of tiles in a step. That of the two low parts is too small to count.
  static constexpr int terms = split ? 3 : 2;

  /// The matrix unit wants the two rows' words in turns. nvcc would copy them into that order
  /// before every product, unless they are results of arithmetic, which it can put anywhere.
  KOKKOS_FORCEINLINE_FUNCTION LeftShares fresh(LeftShares left) const {
    DPTAB_UNROLL
    for (int i = 0; i < 8; ++i) left[i / 4][i % 4] ^= zero;
    return left;
  }

  /// Only doubles take the factor here.
  KOKKOS_FORCEINLINE_FUNCTION static LeftTiles tiles_of(const LeftShares& left,
                                                        [[maybe_unused]] PerRow<Real> factor) {
    if constexpr (split) {
      return {{{{left[0][0], left[1][0], left[0][1], left[1][1]}},
               {{left[0][2], left[1][2], left[0][3], left[1][3]}}}};
    } else {
      const auto upper = bit_cast<Pack<double, 2>>(left[0]);
      const auto lower = bit_cast<Pack<double, 2>>(left[1]);
      return {{{{upper[0] * factor[0], lower[0] * factor[1]}},
               {{upper[1] * factor[0], lower[1] * factor[1]}}}};
    }
  }

  /// In single precision, term 1 is the product of the high parts.
  KOKKOS_FORCEINLINE_FUNCTION void multiply_term(int term, const LeftTiles& left,
                                                 const TileShare& right,
                                                 Pack<Real, 4>& sums) const {
    if constexpr (split) {
      const int part = term == 2 ? 2 : 0;
      multiply_add_tile(team, left[term == 0 ? 1 : 0], {{right[part], right[part + 1]}}, sums);
    } else {
      multiply_add_tile(team, left[term], bit_cast<Pack<double, 2>>(right)[term], sums);
    }
  }

  template <int First, int Count, Access How>
  KOKKOS_FORCEINLINE_FUNCTION Pack<TileShare, Count> fetch(const RightShares<How>& right,
                                                           int step) const {
    const TileShare* shares = right.first + member();
    shares += static_cast<unsigned>(step * right.by_step);
    Pack<TileShare, Count> group;
    DPTAB_UNROLL
    for (int n = 0; n < Count; ++n)
      group[n] = team.template load<TileShare, How>(shares + (First + n) * right.by_tile);
    return group;
  }

  /// A product waits for the one before it on the same tile, so several tiles take turns. A matrix
  /// unit rounds floats towards zero, so ordinary arithmetic adds their steps.
  template <int First, int Count, int Tiles>
  KOKKOS_FORCEINLINE_FUNCTION void multiply_group(const LeftTiles& left,
                                                  const Pack<TileShare, Count>& right,
                                                  [[maybe_unused]] const PerRow<Real>& factor,
                                                  Strip<Real, Tiles>& sums) const {
    constexpr int at_once = split ? 4 : Count;
    DPTAB_UNROLL
    for (int first = 0; first < Count; first += at_once) {
      [[maybe_unused]] Pack<Real, 4> products[at_once] = {};
      DPTAB_UNROLL
      for (int i = 0; i < terms * at_once; ++i) {
        const int n = first + i % at_once;
        const int term = split ? (2 * (i / at_once)) % 3 : i / at_once;  // the small ones first
        if (n < Count)
          multiply_term(term, left, right[n], split ? products[n - first] : sums.tiles[First + n]);
      }
      DPTAB_UNROLL
      for (int i = 0; i < (split ? 4 * at_once : 0); ++i) {
        if (first + i / 4 < Count)
          sums.tiles[First + first + i / 4][i % 4] += products[i / 4][i % 4] * factor[i % 4 / 2];
      }
    }
  }
};

}  // namespace dptab::potential::detail
