#pragma once

// se_e2_a and se_atten_v2 from positions to the fitting input and back, with a wave for each atom.
// The moments P[c, k] are the sums over the slots of R[c] times function k, and the features are
// D[k, l] = P[:, k] · P[:, l] for l below the axis.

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
struct AxisTiles {
  static constexpr int n = pack_size<Real>;
  static constexpr int lanes = axis_slice / n;
  static constexpr int slices = 3;

  struct alignas(2 * sizeof(Real)) Place : dptab::detail::Location<Real> {};
  struct alignas(2 * sizeof(Real)) Gate {
    Real sw;
    int first;
  };

  TabulatedDescriptor<Real> d;
  Chunk chunk;
  Features<Real> features;
  ScratchSlot<Place> places;
  ScratchSlot<Pack<Real, 4>> rows;
  ScratchSlot<Gate> gates;
  ScratchSlot<Real> moments;  ///< per wave: (width, 4)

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
    return team.scratch(whole).load(team.wave() * d.table.width + k);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION int moment_at(const Team& team, int k, int c) const {
    return (team.wave() * d.table.width + k) * 4 + c;
  }

  KOKKOS_FORCEINLINE_FUNCTION Real* kept_moments(Index row) const {
    return features.moments + (row * features.moments_per_row + d.first_moment) * 4;
  }
  KOKKOS_FORCEINLINE_FUNCTION Real* columns(Index row) const {
    return features.values + row * features.columns + d.first_column;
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
  static constexpr int max_team_size = 256;
  static constexpr int min_teams_per_unit = 2;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index row = item_of_wave(team);
    if (row >= this->chunk.rows) return;
    const Slots<Real> slots(d, this->chunk, row);
    for (int first = 0; first < d.table.width; first += slices * axis_slice)
      sum_pass(team, slots, first);
    team.wave_sync();

    for (int i = team.lane(); i < 4 * d.functions; i += Team::wave_size) {
      this->kept_moments(row)[i] = team.scratch(this->moments).load(this->moment_at(team, 0, i));
    }
    Real* columns = this->columns(row);
    for (int l = team.lane() % axis_lanes; l < d.axis; l += axis_lanes) {
      const Pack<Real, 4> axis = this->moment(team, this->moments, l);
      for (int k = team.lane() / axis_lanes; k < d.functions; k += Team::wave_size / axis_lanes) {
        columns[k * d.axis + l] = dot(this->moment(team, this->moments, k), axis);
      }
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void sum_pass(const Team& team, const Slots<Real>& slots,
                                            int first) const {
    constexpr int wave_size = Team::wave_size;
    const int channel = first + team.lane() % lanes * n;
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
          if (s > 0 && first + s * axis_slice >= d.table.width) break;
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
      if (first + s * axis_slice >= d.table.width) break;
      DPTAB_UNROLL
      for (int i = 0; i < n; ++i) {
        const Real sum = spread_sum(team, sums[s][i], lanes, wave_size);
        const int c = team.lane() / lanes;
        if (c < 4) {
          team.scratch(this->moments)
              .store(this->moment_at(team, channel + s * axis_slice + i, c), sum);
        }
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
  static constexpr int max_team_size = 256;
  static constexpr int min_teams_per_unit = Gated ? 1 : 2;

  ScratchSlot<Real> by_moments;  ///< dE/dP, laid out as `moments`
  ScratchSlot<Real> by_rows;     ///< per thread: dE/dR and dE/dsw
  bool add;

  static constexpr int per_thread = 5;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index row = item_of_wave(team);
    if (row >= this->chunk.rows) return;
    const Slots<Real> slots(d, this->chunk, row);
    for (int i = team.lane(); i < 4 * d.functions; i += Team::wave_size) {
      team.scratch(this->moments).store(this->moment_at(team, 0, i), this->kept_moments(row)[i]);
    }
    team.wave_sync();
    differentiate_features(team, this->columns(row));
    for (int first = 0; first < d.table.width; first += slices * axis_slice) {
      gradient_pass(team, slots, first);
    }
  }

  /// dE/dP[:, k] has a term from row k of dE/dD and, on the axis, one from column k.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void differentiate_features(const Team& team,
                                                          const Real* by_features) const {
    constexpr int groups = Team::wave_size / 4;
    const auto result = team.scratch(by_moments);
    const int c = team.lane() % 4;
    for (int k = team.lane() / 4; k < d.table.width; k += groups) {
      Pack<Real, 4> sum{};
      for (int l = c; l < d.axis && k < d.functions; l += 4) {
        add_scaled(sum, this->moment(team, this->moments, l), by_features[k * d.axis + l]);
      }
      result.store(this->moment_at(team, k, c), spread_sum(team, sum, 1, 4));
    }
    team.wave_sync();
    for (int first = 0; first < d.axis; first += groups) {
      const int l = first + team.lane() / 4;
      Pack<Real, 4> sum{};
      for (int k = c; k < d.functions && l < d.axis; k += 4) {
        add_scaled(sum, this->moment(team, this->moments, k), by_features[k * d.axis + l]);
      }
      const Real mine = spread_sum(team, sum, 1, 4);
      const int at = this->moment_at(team, l, c);
      if (l < d.axis) result.store(at, result.load(at) + mine);
    }
    team.wave_sync();
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void gradient_pass(const Team& team, const Slots<Real>& slots,
                                                 int first) const {
    constexpr int wave_size = Team::wave_size;
    const int position = team.lane() % lanes;
    const int channel = first + position * n;
    Pack<Real, 4> weights[slices][n];
    DPTAB_UNROLL
    for (int i = 0; i < slices * n; ++i) {
      const int k = smaller(channel + i / n * axis_slice + i % n, d.table.width - 1);
      weights[i / n][i % n] = this->moment(team, by_moments, k);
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
          if (s > 0 && first + s * axis_slice >= d.table.width) break;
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
                             add || first > 0);
      }
    }
  }
};

}  // namespace dptab::potential::detail
