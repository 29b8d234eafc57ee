#pragma once

// se_e2_a and se_atten_v2 from positions to the fitting input and back, with a wave for each atom.

#include "descriptor/team/row_pack.hpp"
#include "potential/kernels/slots.hpp"

namespace dptab::potential::detail {

using dptab::detail::add_scaled;
using dptab::detail::RowPack;

/// Adds `values` over the lanes from `low` to below `high` apart, and leaves each lane component
/// `lane / low % 4`. Halving the values in each round takes a third of the shuffles.
template <class Team, class Real>
KOKKOS_FORCEINLINE_FUNCTION Real spread_sum(const Team& team, const Pack<Real, 4>& values, int low,
                                            int high) {
  const auto keep = [&](int bit, Real clear, Real set) {
    const bool is_set = (team.lane() & bit) != 0;
    return (is_set ? set : clear) + team.shuffle_xor(is_set ? clear : set, bit);
  };
  const Real first = keep(low, values[0], values[1]);
  Real sum = keep(2 * low, first, keep(low, values[2], values[3]));
  DPTAB_UNROLL
  for (int distance = 4 * low; distance < high; distance *= 2)
    sum += team.shuffle_xor(sum, distance);
  return sum;
}

/// A group of lanes takes a slot, with a pack of each of a pass's slices in every lane.
template <class Real, bool Gated>
struct AxisTiles : AxisArrays<Real> {
  using AxisArrays<Real>::d;
  static constexpr int n = pack_size<Real>;
  static constexpr int lanes = axis_slice / n;
  static constexpr int slices = 3;

  struct alignas(2 * sizeof(Real)) Place : dptab::detail::Location<Real> {};
  struct alignas(2 * sizeof(Real)) Gate {
    Real sw;
    int first;
  };

  ScratchSlot<Place> places;
  ScratchSlot<Pack<Real, 4>> rows;
  ScratchSlot<Gate> gates;
  ScratchSlot<Real> moments;  ///< per wave: P and Q, as (moment_count, 4)

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void stage(const Team& team, const Slots<Real>& slots, int j,
                                         bool weighted) const {
    const Slot slot = slots[j];
    team.scratch(places).store(team.rank(), {slots.locate(slot.r[0], slot.first_row)});
    team.scratch(rows).store(team.rank(), scaled_row<Real>(slot, weighted ? slot.weight : 1));
    if constexpr (Gated) {
      team.scratch(gates).store(team.rank(),
                                {static_cast<Real>(slot.sw), slots.first_pair + slot.type});
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Pack<Real, n> strip(const Team& team, const Gate& gate,
                                                  int channel) const {
    return load_pack<n, Access::constant>(team,
                                          d.gates + Index{gate.first} * d.table.width + channel);
  }

  /// The moments of function `k`, in a slot laid out as `moments`.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Pack<Real, 4> moment(const Team& team, const ScratchSlot<Real>& slot,
                                                   int k) const {
    const ScratchSlot<Pack<Real, 4>> whole{slot.offset, slot.count / 4};
    return team.scratch(whole).load(team.wave() * this->moment_count() + k);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION int moment_at(const Team& team, int k, int c) const {
    return (team.wave() * this->moment_count() + k) * 4 + c;
  }

  /// Sets `count` moments of `to`, from `first` on, each to the sum of `add_term(sum, moment, i)`
  /// over `terms` values of i. Four lanes share a moment.
  template <class Team, class AddTerm>
  KOKKOS_FORCEINLINE_FUNCTION void combine(const Team& team, const ScratchSlot<Real>& to, int first,
                                           int count, int terms, const AddTerm& add_term,
                                           CallSite site = CallSite::here()) const {
    for (int begin = 0; begin < count; begin += Team::wave_size / 4) {
      const int k = begin + team.lane() / 4;
      Pack<Real, 4> sum{};
      for (int i = team.lane() % 4; i < terms; i += 4) add_term(sum, smaller(k, count - 1), i);
      const Real mine = spread_sum(team, sum, 1, 4);
      if (k < count)
        team.scratch(to).store(moment_at(team, first + k, team.lane() % 4), mine, site);
    }
    team.wave_sync(site);
  }

  /// The functions from `first` up to `end` of the table, which are moments from `offset + first`
  /// on.
  struct Pass {
    int first;
    int end;
    int offset;
  };

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each_pass(Index row, const Body& body) const {
    for (int part = 0; part < d.parts; ++part) {
      const Slots<Real> slots(d, this->chunk, row, part);
      const int offset = d.first_function[part];
      Pass pass{0, d.first_function[part + 1] - offset, offset};
      for (; pass.first < pass.end; pass.first += slices * axis_slice) body(slots, pass);
    }
  }
};

/// Lanes across the axis, when a wave works on D.
inline constexpr int axis_lanes = 16;

template <class Real, bool Gated>
struct AxisForward : AxisTiles<Real, Gated> {
  using Base = AxisTiles<Real, Gated>;
  using Base::d;
  using Base::lanes;
  using Base::n;
  using Base::slices;
  using Pass = typename Base::Pass;
  static constexpr int max_team_size = 256;
  static constexpr int min_teams_per_unit = 2;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index row = item_of_wave(team);
    if (row >= this->chunk.rows) return;
    this->each_pass(
        row, [&](const Slots<Real>& slots, const Pass& pass) { sum_pass(team, slots, pass); });
    team.wave_sync();
    const Real* shares = this->axis_channels(row);
    this->combine(team, this->moments, d.functions, d.axis, d.functions,
                  [&](Pack<Real, 4>& sum, int l, int k) {
                    add_scaled(sum, this->moment(team, this->moments, k), shares[k * d.axis + l]);
                  });

    for (int i = team.lane(); i < 4 * this->moment_count(); i += Team::wave_size) {
      this->kept_moments(row)[i] = team.scratch(this->moments).load(this->moment_at(team, 0, i));
    }
    Real* columns = this->columns(row);
    for (int l = team.lane() % axis_lanes; l < d.axis; l += axis_lanes) {
      const Pack<Real, 4> axis = this->moment(team, this->moments, d.functions + l);
      for (int k = team.lane() / axis_lanes; k < d.functions; k += Team::wave_size / axis_lanes) {
        columns[k * d.axis + l] = dot(this->moment(team, this->moments, k), axis);
      }
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void sum_pass(const Team& team, const Slots<Real>& slots,
                                            const Pass& pass) const {
    constexpr int wave_size = Team::wave_size;
    const int channel = pass.first + team.lane() % lanes * n;
    Pack<Real, 4> sums[slices][n] = {};
    for (int begin = 0; begin < slots.count; begin += wave_size) {
      const int count = smaller(wave_size, slots.count - begin);
      if (team.lane() < count) this->stage(team, slots, begin + team.lane(), true);
      team.wave_sync();
      DPTAB_NO_UNROLL
      for (int j = team.lane() / lanes; j < count; j += wave_size / lanes) {
        const int at = team.wave() * wave_size + j;
        const auto place = team.scratch(this->places).load(at);
        const Pack<Real, 4> r = team.scratch(this->rows).load(at);
        DPTAB_UNROLL
        for (int s = 0; s < slices; ++s) {
          if (s > 0 && pass.first + s * axis_slice >= pass.end) break;
          RowPack<Real, n> table;
          table.load(team, d.table, place.row, channel + s * axis_slice);
          Pack<Real, n> values;
          DPTAB_UNROLL
          for (int i = 0; i < n; ++i) values[i] = table[i].value(place.offset);
          if constexpr (Gated) {
            const auto gate = team.scratch(this->gates).load(at);
            const Pack<Real, n> strip = this->strip(team, gate, channel + s * axis_slice);
            DPTAB_UNROLL
            for (int i = 0; i < n; ++i) values[i] *= 1 + gate.sw * strip[i];
          }
          DPTAB_UNROLL
          for (int i = 0; i < n; ++i) add_scaled(sums[s][i], r, values[i]);
        }
      }
      team.wave_sync();
    }

    DPTAB_UNROLL
    for (int s = 0; s < slices; ++s) {
      if (pass.first + s * axis_slice >= pass.end) break;
      DPTAB_UNROLL
      for (int i = 0; i < n; ++i) {
        const Real sum = spread_sum(team, sums[s][i], lanes, wave_size);
        const int c = team.lane() / lanes;
        const int k = channel + s * axis_slice + i;
        if (c < 4 && k < pass.end)
          team.scratch(this->moments).store(this->moment_at(team, pass.offset + k, c), sum);
      }
    }
  }
};

template <class Real, bool Gated>
struct AxisBackward : AxisTiles<Real, Gated> {
  using Base = AxisTiles<Real, Gated>;
  using Base::d;
  using Base::lanes;
  using Base::n;
  using Base::slices;
  using Pass = typename Base::Pass;
  static constexpr int max_team_size = 256;
  static constexpr int min_teams_per_unit = Gated ? 1 : 2;

  ScratchSlot<Real> by_moments;  ///< dE/dP and dE/dQ, laid out as `moments`
  ScratchSlot<Real> by_rows;     ///< per thread: dE/dR and dE/dsw
  bool add;

  static constexpr int per_thread = 5;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index row = item_of_wave(team);
    if (row >= this->chunk.rows) return;
    for (int i = team.lane(); i < 4 * this->moment_count(); i += Team::wave_size) {
      team.scratch(this->moments).store(this->moment_at(team, 0, i), this->kept_moments(row)[i]);
    }
    team.wave_sync();
    const Real* by_features = this->columns(row);
    const Real* shares = this->axis_channels(row);
    this->combine(
        team, by_moments, d.functions, d.axis, d.functions, [&](Pack<Real, 4>& sum, int l, int k) {
          add_scaled(sum, this->moment(team, this->moments, k), by_features[k * d.axis + l]);
        });
    this->combine(team, by_moments, 0, d.functions, d.axis, [&](Pack<Real, 4>& sum, int k, int l) {
      add_scaled(sum, this->moment(team, this->moments, d.functions + l),
                 by_features[k * d.axis + l]);
      add_scaled(sum, this->moment(team, by_moments, d.functions + l), shares[k * d.axis + l]);
    });
    this->each_pass(
        row, [&](const Slots<Real>& slots, const Pass& pass) { gradient_pass(team, slots, pass); });
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void gradient_pass(const Team& team, const Slots<Real>& slots,
                                                 const Pass& pass) const {
    constexpr int wave_size = Team::wave_size;
    const int position = team.lane() % lanes;
    const int channel = pass.first + position * n;
    Pack<Real, 4> weights[slices][n];
    DPTAB_UNROLL
    for (int i = 0; i < slices * n; ++i) {
      // The table is zero beyond the end, so any finite weight will do there.
      const int k = smaller(channel + i / n * axis_slice + i % n, pass.end - 1);
      weights[i / n][i % n] = this->moment(team, by_moments, pass.offset + k);
    }

    const auto results = team.scratch(by_rows);
    for (int begin = 0; begin < slots.neighbours; begin += wave_size) {
      const int count = smaller(wave_size, slots.neighbours - begin);
      if (team.lane() < count) this->stage(team, slots, begin + team.lane(), false);
      team.wave_sync();
      DPTAB_NO_UNROLL
      for (int step = 0; step < count; step += wave_size / lanes) {
        const int j = step + team.lane() / lanes;
        const int at = team.wave() * wave_size + smaller(j, count - 1);
        const auto place = team.scratch(this->places).load(at);
        Pack<Real, 4> by_r{};
        Pack<Real, 4> by_slope{};
        [[maybe_unused]] Pack<Real, 4> by_gate{};
        DPTAB_UNROLL
        for (int s = 0; s < slices; ++s) {
          if (s > 0 && pass.first + s * axis_slice >= pass.end) break;
          RowPack<Real, n> table;
          table.load(team, d.table, place.row, channel + s * axis_slice);
          DPTAB_UNROLL
          for (int i = 0; i < n; ++i) {
            auto g = table[i].value_and_slope(place.offset);
            if constexpr (Gated) {
              const auto gate = team.scratch(this->gates).load(at);
              const Real strip = this->strip(team, gate, channel + s * axis_slice)[i];
              add_scaled(by_gate, weights[s][i], g.value * strip);
              g = {g.value * (1 + gate.sw * strip), g.slope * (1 + gate.sw * strip)};
            }
            add_scaled(by_r, weights[s][i], g.value);
            add_scaled(by_slope, weights[s][i], g.slope);
          }
        }
        const Pack<Real, 4> r = team.scratch(this->rows).load(at);
        by_r[0] += dot(r, by_slope);
        const Real mine = spread_sum(team, by_r, 1, lanes);
        if (j < count && position < 4) results.store(at * per_thread + position, mine);
        if constexpr (Gated) {
          const Real by_sw = wave_reduce(team, dot(r, by_gate), Sum{}, lanes);
          if (j < count && position == 0) results.store(at * per_thread + 4, by_sw);
        }
      }
      team.wave_sync();
      if (team.lane() < count) {
        const int at = team.rank() * per_thread;
        const Pack<Real, 4> by_r{
            {results.load(at), results.load(at + 1), results.load(at + 2), results.load(at + 3)}};
        slots.write_gradient(begin + team.lane(), by_r, Gated ? results.load(at + 4) : 0,
                             add || pass.first > 0);
      }
    }
  }
};

}  // namespace dptab::potential::detail
