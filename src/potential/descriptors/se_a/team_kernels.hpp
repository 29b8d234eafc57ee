#pragma once

// se_e2_a and its like on a GPU, from positions to the fitting input and back.

#include "potential/descriptors/se_a/team_tiles.hpp"
#include "potential/neighbours/look_ahead.hpp"

namespace dptab::potential::detail {

template <class Real, int Slices, bool Gated>
struct SeAForward : SeATiles<Real, Slices, Gated> {
  using Base = SeATiles<Real, Slices, Gated>;
  using Base::d;
  using Base::lanes;
  using Pass = typename Base::Pass;
  static constexpr int min_teams_per_unit = sizeof(Real) == 8 || Gated ? 2 : Slices == 2 ? 4 : 3;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index centre = this->centre_of(team);
    if (centre >= this->chunk.centres) return;
    prefetch_neighbours(team, this->chunk, later_centre(this->chunk, centre));
    const int count = this->moment_count();
    const Moments<Team, Real> p{team, this->moments, team.wave() * count};
    this->each_pass(centre, [&](const Slots<Real>& slots, const Pass& pass) {
      sum_pass(team, slots, pass, p);
    });
    if (this->team_per_centre) {
      const Moments<Team, Real> all{team, this->moments, 0};
      team.barrier();
      DPTAB_NO_UNROLL
      for (int k = team.rank(); k < d.functions; k += team.size()) {
        Pack<Real, 4> sum = all[k];
        DPTAB_NO_UNROLL
        for (int wave = 1; wave < team.waves(); ++wave)
          add_scaled(sum, all[wave * count + k], Real(1));
        all.store(k, sum);
      }
      team.barrier();
      if (team.wave() > 0) return;
    }
    team.wave_sync();

    this->with_columns(team, centre, [&](const auto& columns) {
      columns.template sum_columns<false>(this->axis_channels(centre), p, p + d.functions);
      columns.write_features(p, p + d.functions, this->columns(centre));
    });
    Real* own = this->kept_moments(centre);
    DPTAB_NO_UNROLL
    for (int k = team.lane(); k < count; k += Team::wave_size) {
      const Pack<Real, 4> moment = p[k];
      DPTAB_UNROLL
      for (int c = 0; c < 4; ++c)
        team.template store<Real, Access::streaming>(own + (c * count + k), moment[c]);
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void sum_pass(const Team& team, const Slots<Real>& slots,
                                            const Pass& pass, const Moments<Team, Real>& p) const {
    constexpr int wave_size = Team::wave_size;
    constexpr int padded = (Base::per_lane + 3) / 4 * 4;
    Pack<Real, 4> sums[padded] = {};
    this->each_tile(team, slots, pass, slots.count, true, [&](int, int count) {
      DPTAB_NO_UNROLL
      for (int j = team.lane() / lanes; j < count; j += wave_size / lanes) {
        const int at = team.wave() * wave_size + j;
        const auto place = team.scratch(this->places).load(at);
        const Pack<Real, 4> r = team.scratch(this->environments).load(at);
        this->each_function(team, pass, at, place,
                            [&](int i, const Quintic<Real>& g, [[maybe_unused]] Real strip) {
                              Real value = g.value(place.offset);
                              if constexpr (Gated)
                                value *= 1 + team.scratch(this->gates).load(at).factor * strip;
                              add_scaled(sums[i], r, value);
                            });
      }
      team.wave_sync();
    });

    DPTAB_UNROLL
    for (int first = 0; first < padded; first += 4) {
      const Pack<Real, 4> sum = spread_packs(team, sums + first, lanes);
      const int i = first + team.lane() / lanes;
      const int k = pass.function(team.lane(), i);
      if (i < smaller(first + 4, Base::per_lane) && k < pass.end) p.store(pass.offset + k, sum);
    }
  }
};

template <class Real, int Slices, bool Gated>
struct SeABackward : SeATiles<Real, Slices, Gated> {
  using Base = SeATiles<Real, Slices, Gated>;
  using Base::d;
  using Base::lanes;
  using Pass = typename Base::Pass;
  static constexpr int min_teams_per_unit = sizeof(Real) == 8 || Slices == 4 ? 2 : 3;
  static constexpr int per_thread = 5;

  ScratchSlot<Real> derivatives;  ///< per thread: dE/dR and dE/dgate
  bool add;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index centre = this->centre_of(team);
    if (centre >= this->chunk.centres) return;
    const int count = this->moment_count();
    const Index later = later_centre(this->chunk, centre);
    prefetch_with_wave(team, this->columns(later), d.products);
    prefetch_with_wave(team, this->kept_moments(later), 4 * count);
    prefetch_neighbours(team, this->chunk, later);

    // The wave's scratch holds P, Q and dE/dQ, and then dE/dP in place of P.
    const Moments<Team, Real> p{team, this->moments, team.wave() * this->moments_per_wave};
    const Real* own = this->kept_moments(centre);
    DPTAB_NO_UNROLL
    for (int k = team.lane(); k < count; k += Team::wave_size)
      p.store(k, {{own[k], own[count + k], own[2 * count + k], own[3 * count + k]}});
    team.wave_sync();
    this->with_columns(team, centre, [&](const auto& columns) {
      const Real* dE_dD = this->columns(centre);
      columns.template sum_columns<true>(dE_dD, p, p + count);
      columns.sum_rows(dE_dD, p + d.functions, this->axis_channels(centre), p + count, p);
    });
    this->each_pass(centre, [&](const Slots<Real>& slots, const Pass& pass) {
      gradient_pass(team, slots, pass, p);
    });
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void gradient_pass(const Team& team, const Slots<Real>& slots,
                                                 const Pass& pass,
                                                 const Moments<Team, Real>& dE_dP) const {
    constexpr int wave_size = Team::wave_size;
    const int position = team.lane() % lanes;
    Pack<Real, 4> weights[Base::per_lane] = {};
    DPTAB_UNROLL
    for (int i = 0; i < Base::per_lane; ++i) {
      const int k = pass.function(team.lane(), i);
      if (k < pass.end) weights[i] = dE_dP[pass.offset + k];
    }

    const auto results = team.scratch(derivatives);
    this->each_tile(team, slots, pass, slots.neighbours, false, [&](int begin, int count) {
      DPTAB_NO_UNROLL
      for (int step = 0; step < count; step += wave_size / lanes) {
        const int j = step + team.lane() / lanes;
        const int at = team.wave() * wave_size + smaller(j, count - 1);
        const auto place = team.scratch(this->places).load(at);
        Pack<Real, 4> dE_dR{};
        Pack<Real, 4> through_slopes{};
        [[maybe_unused]] Pack<Real, 4> through_gate{};
        this->each_function(team, pass, at, place,
                            [&](int i, const Quintic<Real>& quintic, [[maybe_unused]] Real strip) {
                              auto g = quintic.value_and_slope(place.offset);
                              if constexpr (Gated) {
                                const Real gate = team.scratch(this->gates).load(at).factor;
                                add_scaled(through_gate, weights[i], g.value * strip);
                                g = {g.value * (1 + gate * strip), g.slope * (1 + gate * strip)};
                              }
                              add_scaled(dE_dR, weights[i], g.value);
                              add_scaled(through_slopes, weights[i], g.slope);
                            });
        const Pack<Real, 4> r = team.scratch(this->environments).load(at);
        dE_dR[0] += dot(r, through_slopes);
        const Real mine = spread_sum(team, dE_dR, 1, lanes);
        if (j < count && position < 4) results.store(at * per_thread + position, mine);
        if constexpr (Gated) {
          const Real dE_dgate = wave_reduce(team, dot(r, through_gate), Sum{}, lanes);
          if (j < count && position == 0) results.store(at * per_thread + 4, dE_dgate);
        }
      }
      team.wave_sync();
      if (team.lane() >= count) return;
      const int at = team.rank() * per_thread;
      Pack<Real, 4> dE_dR{
          {results.load(at), results.load(at + 1), results.load(at + 2), results.load(at + 3)}};
      Real dE_dgate = Gated ? results.load(at + 4) : 0;
      if (Gated && d.cutoff.has_gate_radius())
        slots.move_gate(begin + team.lane(), dE_dR, dE_dgate);
      slots.write_gradient(begin + team.lane(), dE_dR, dE_dgate, add || pass.first > 0);
    });
  }
};

}  // namespace dptab::potential::detail
