#pragma once

// Within a block, slot j is paired with itself and with the half of the block that follows it in a
// circle, so that each pair comes once and counts twice.

#include "potential/descriptors/se_e3/staged_slots.hpp"

namespace dptab::potential::detail {

/// The pairs of two blocks, as `partners` for each slot of the first.
template <class Real>
struct SlotPairs {
  using Block = typename SeE3Slots<Real>::Block;

  struct alignas(2 * sizeof(Real)) Term {
    Real q;
    Real factor;  ///< on the embedding of q
  };

  KOKKOS_FORCEINLINE_FUNCTION SlotPairs(const Block& first, const Block& second, bool one_block)
      : js(first), ks(second), same(one_block), partners(same ? ks.count / 2 + 1 : ks.count) {}

  /// Both turns count from the far end. The large terms of near neighbours then come last, and a
  /// sum in float is not rounded at their size again and again.
  template <class Staged>
  KOKKOS_FORCEINLINE_FUNCTION Term term(const Staged& staged, int slot_turn,
                                        int partner_turn) const {
    const int j = js.count - 1 - slot_turn;
    const int i = partners - 1 - partner_turn;
    const int k = !same ? i : j + i < ks.count ? j + i : j + i - ks.count;
    const auto a = staged.load(js.first + j);
    const auto b = staged.load(ks.first + k);
    const Real q = SeE3Slots<Real>::product(a, b);
    return {q, q * a[0] * b[0] * (same && i > 0 && 2 * i != ks.count ? 2 : 1)};
  }

  Block js;
  Block ks;
  bool same;
  int partners;
};

/// On a CPU, a vector takes a slice of functions.
template <class Real>
struct SeE3ForwardOnHost : SeE3Slots<Real> {
  using Block = typename SeE3Slots<Real>::Block;

  KOKKOS_FUNCTION void operator()(const dptab::detail::SoloTeam& team) const {
    const Index centre = item_of_wave(team);
    this->stage(team, centre);
    for (int first = 0; first < this->d.functions; first += sum_slice) {
      double sums[sum_slice] = {};
      this->each_pair_of_blocks(
          team, centre,
          [&](int u, const Block& js, int v, const Block& ks, const TableAddress table) {
            const SlotPairs<Real> pairs(js, ks, u == v);
            const double weight = this->weight(u, v);
            for (int j = 0; j < js.count; ++j) {
              // One sum in float would lose digits over all pairs, so it goes slot by slot.
              Real own[sum_slice] = {};
              for (int i = 0; i < pairs.partners; ++i) {
                const auto term = pairs.term(team.scratch(this->staged), j, i);
                const GridPlace<Real> at = this->locate(table, term.q);
                this->each_function(team, this->d.table.start_of(table, at.row), first,
                                    [&](int m, const Quintic<Real>& g) {
                                      own[m] += term.factor * g.value(at.offset);
                                    });
              }
              for (int m = 0; m < sum_slice; ++m) sums[m] += weight * own[m];
            }
          });
      this->write_columns(team, centre, first, sums);
    }
  }
};

/// On a GPU, the lanes share the pairs. Most lie in the two rows next to 0, and only add to sums of
/// the powers of q. The others queue in scratch, and four lanes then share the functions of each.
template <class Real>
struct SeE3Forward : SeE3Slots<Real> {
  using Block = typename SeE3Slots<Real>::Block;
  using Term = typename SlotPairs<Real>::Term;
  static constexpr int min_teams_per_unit = 2;
  static constexpr int lanes = 4;
  static constexpr int per_lane = sum_slice / lanes;
  static constexpr int slices = 2;  ///< in one pass over the pairs
  static constexpr int terms = SlicedTables<Real>::terms;
  using Sums = Pack<Real, slices * per_lane>;

  ScratchSlot<Term> queue;  ///< two for each thread

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index centre = item_of_wave(team);
    if (centre >= this->chunk.centres) return;
    this->stage(team, centre);
    DPTAB_NO_UNROLL
    for (int first = 0; first < this->d.functions; first += slices * sum_slice) {
      double totals[slices * per_lane] = {};
      this->each_pair_of_blocks(
          team, centre,
          [&](int u, const Block& js, int v, const Block& ks, const TableAddress table) {
            add_pairs(team, SlotPairs<Real>(js, ks, u == v), table, first, this->weight(u, v),
                      totals);
          });
      DPTAB_UNROLL
      for (int i = 0; i < slices * per_lane; ++i) {
        double sum = totals[i];
        DPTAB_UNROLL
        for (int distance = lanes; distance < Team::wave_size; distance *= 2)
          sum += team.shuffle_xor(sum, distance);
        const int k = first + i / per_lane * sum_slice + team.lane() * per_lane + i % per_lane;
        if (team.lane() < lanes && k < this->d.functions)
          this->columns(centre)[k] = static_cast<Real>(sum);
      }
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void add_pairs(const Team& team, const SlotPairs<Real>& pairs,
                                             const TableAddress& table, int first, double weight,
                                             double (&totals)[slices * per_lane]) const {
    constexpr int wave_size = Team::wave_size;
    const int bottom = 2 * team.wave() * wave_size;
    const int whole_rows = wave_size / pairs.partners;
    const int rest = wave_size % pairs.partners;
    int j = team.lane() / pairs.partners;
    int i = team.lane() % pairs.partners;
    int queued = 0;
    Sums outer_sums{};
    Real powers[2][terms] = {};  // of positive q, and of negative
    DPTAB_NO_UNROLL
    for (int left = pairs.js.count * pairs.partners; left > 0 || queued > 0; left -= wave_size) {
      const bool exists = team.lane() < left;
      const Term term = pairs.term(team.scratch(this->staged), exists ? j : 0, i);
      const bool inner = fabs(term.q) < table.inner;
      Real sides[2] = {};
      if (exists && inner) {
        sides[0] = term.q < 0 ? 0 : term.factor;
        sides[1] = term.q < 0 ? term.factor : 0;
      }
      const Real q = inner ? term.q : 0;
      Real power = 1;
      DPTAB_UNROLL
      for (int p = 0; p < terms; ++p) {
        powers[0][p] += sides[0] * power;
        powers[1][p] += sides[1] * power;
        power *= q;
      }
      i += rest;
      j += whole_rows + (i >= pairs.partners);
      if (i >= pairs.partners) i -= pairs.partners;

      const LaneMask outer = team.ballot(exists && !inner);
      if (exists && !inner)
        team.scratch(queue).store(bottom + queued + count_lanes(lanes_below(outer, team.lane())),
                                  term);
      queued += count_lanes(outer);
      if (queued < wave_size && left > wave_size) continue;
      const int taken = smaller(queued, wave_size);
      queued -= taken;
      add_queued(team, bottom + queued, taken, table, first, outer_sums);
    }

    Sums sums{};
    DPTAB_UNROLL
    for (int side = 0; side < 2; ++side) {
      DPTAB_UNROLL
      for (Real& sum : powers[side]) sum = wave_reduce(team, sum, Sum{}, lanes);
      each_own(team, this->d.table.start_of(table, side), first,
               [&](int m, const Quintic<Real>& g) {
                 DPTAB_UNROLL
                 for (int p = terms - 1; p >= 0; --p) sums[m] += g.a[p] * powers[side][p];
               });
    }
    DPTAB_UNROLL
    for (int m = 0; m < slices * per_lane; ++m)
      totals[m] += weight * (double{outer_sums[m]} + sums[m]);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void add_queued(const Team& team, int from, int count,
                                              const TableAddress& table, int first,
                                              Sums& sums) const {
    team.wave_sync();
    DPTAB_NO_UNROLL
    for (int n = team.lane() / lanes; n < count; n += Team::wave_size / lanes) {
      const Term term = team.scratch(queue).load(from + n);
      const GridPlace<Real> at = this->locate(table, term.q);
      each_own(team, this->d.table.start_of(table, at.row), first,
               [&](int m, const Quintic<Real>& g) { sums[m] += term.factor * g.value(at.offset); });
    }
    team.wave_sync();
  }

  /// Calls `body(position in the sums, quintic)` for the lane's functions of the row at `start`.
  template <class Team, class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each_own(const Team& team, int start, int first,
                                            const Body& body) const {
    const auto row = this->d.table.template slices<sum_slice>(start, first);
    DPTAB_UNROLL
    for (int s = 0; s < slices; ++s) {
      if (s > 0 && first + s * sum_slice >= this->d.functions) break;
      RowPack<Real, per_lane> pack;
      pack.load(team, row, s, team.lane() % lanes * per_lane);
      DPTAB_UNROLL
      for (int i = 0; i < per_lane; ++i) body(s * per_lane + i, pack[i]);
    }
  }
};

}  // namespace dptab::potential::detail
