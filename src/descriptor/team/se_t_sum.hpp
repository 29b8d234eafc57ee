#pragma once

#include <dptab/core/launch.hpp>

#include "descriptor/team/problem.hpp"
#include "descriptor/team/row_pack.hpp"

namespace dptab::detail {

/// se_t forward or, with `Tangent`, grad_grad: a weighted sum of G and G' over an atom's pairs, by
/// a wave per atom and slice of channels. Most pairs lie in the two rows next to 0, and only their
/// weighted powers of the offset are summed, for all channels at once. The others queue up until
/// there are enough to keep every group of lanes busy.
template <class Real, int N, bool Tangent>
struct SeTSum {
  static constexpr int min_teams_per_unit = Tangent ? 1 : 2;
  static constexpr int batch = 4;
  struct alignas(16) Term {
    Real value_weight;
    Real slope_weight;
    Location<Real> at;
  };

  Lookups<Real> in;
  SeTDerivativeArrays<const Real> direction;
  Real* out;
  int lanes;
  int teams_per_slice;
  bool by_powers;
  int busy_row;  ///< this row and the next are summed by powers
  ScratchSlot<Term> queues;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int slice = static_cast<int>(team.index()) / teams_per_slice;
    const Index atom = (team.index() - slice * teams_per_slice) * team.waves() + team.wave();
    if (atom >= in.atoms) return;
    const int wanted = (slice * lanes + (team.lane() & (lanes - 1))) * N;
    const int channel = smaller(wanted, in.table.width - N);

    Pack<Real, N> sums{};
    if (by_powers) {
      add_many_pairs(team, atom, channel, sums);
    } else {
      for (int i = team.lane() / lanes; i < in.per_atom; i += Team::wave_size / lanes) {
        const Index pair = atom * in.per_atom + i;
        add_term(team, term_of(pair, in.x[pair]), channel, sums);
      }
    }
    for (int distance = lanes; distance < Team::wave_size; distance *= 2) {
      add_scaled(sums, team.shuffle_xor(sums, distance), Real(1));
    }
    if (team.lane() < lanes && wanted == channel) {
      store_pack(team, out + atom * in.table.width + channel, sums);
    }
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void add_many_pairs(const Team& team, Index atom, int channel,
                                                  Pack<Real, N>& sums) const {
    constexpr int wave_size = Team::wave_size;
    const auto queue = team.scratch(queues);
    const int queue_start = team.wave() * 2 * wave_size;
    Real powers[2][6] = {};
    int queued = 0;
    const auto drain = [&] {
      team.wave_sync();
      for (int i = team.lane() / lanes; i < queued; i += wave_size / lanes) {
        add_term(team, queue.load(queue_start + i), channel, sums);
      }
      queued = 0;
      team.wave_sync();
    };

    for (int begin = 0; begin < in.per_atom; begin += batch * wave_size) {
      Real x[batch];
      DPTAB_UNROLL
      for (int b = 0; b < batch; ++b) {
        const int pair = smaller(begin + b * wave_size + team.lane(), in.per_atom - 1);
        x[b] = team.template load<Real, Access::streaming>(in.x + atom * in.per_atom + pair);
      }
      DPTAB_UNROLL
      for (int b = 0; b < batch; ++b) {
        const int pair = begin + b * wave_size + team.lane();
        Term term{};
        bool waits = false;
        // Padding makes most inputs 0, and those add nothing to the forward sum.
        if (pair < in.per_atom && (Tangent || x[b] != 0)) {
          term = term_of(atom * in.per_atom + pair, x[b]);
          waits = !add_powers(term, powers);
        }
        const LaneMask waiting = team.ballot(waits);
        if (waits) {
          queue.store(queue_start + queued + count_lanes(lanes_below(waiting, team.lane())), term);
        }
        queued += count_lanes(waiting);
        if (queued >= wave_size) drain();
      }
    }
    drain();

    DPTAB_UNROLL
    for (int r = 0; r < 2; ++r) {
      RowPack<Real, N> row;
      row.load(team, in.table, busy_row + r, channel);
      DPTAB_UNROLL
      for (int k = 0; k < 6; ++k) {
        const Real power = wave_reduce(team, powers[r][k], Sum{});
        if (team.lane() < lanes) add_scaled(sums, row.a[k], power);
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Term term_of([[maybe_unused]] Index pair, Real x) const {
    if constexpr (Tangent) {
      return {direction.em[pair], x * direction.em_x[pair], in.table.grid.locate(x)};
    } else {
      return {x, 0, in.table.grid.locate(x)};
    }
  }

  /// False if the term lies in neither busy row.
  KOKKOS_FORCEINLINE_FUNCTION bool add_powers(const Term& term, Real (&powers)[2][6]) const {
    const int row = term.at.row - busy_row;
    if (row != 0 && row != 1) return false;
    Real of_value = term.value_weight;
    [[maybe_unused]] Real of_slope = term.slope_weight;
    DPTAB_UNROLL
    for (int k = 0; k < 6; ++k) {
      Real power = of_value;
      if (Tangent && k > 0) {
        power += static_cast<Real>(k) * of_slope;
        of_slope *= term.at.offset;
      }
      of_value *= term.at.offset;
      if (row == 0) powers[0][k] += power;
      if (row == 1) powers[1][k] += power;
    }
    return true;
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void add_term(const Team& team, const Term& term, int channel,
                                            Pack<Real, N>& sums) const {
    RowPack<Real, N> row;
    row.load(team, in.table, term.at.row, channel);
    DPTAB_UNROLL
    for (int i = 0; i < N; ++i) {
      sums[i] += term.value_weight * row[i].value(term.at.offset);
      if constexpr (Tangent) sums[i] += term.slope_weight * row[i].slope(term.at.offset);
    }
  }
};

template <int N, bool Tangent, class Space, class Real>
void launch_se_t_sum_as(const Space& space, const char* label, const Lookups<Real>& in,
                        const SeTDerivativeArrays<const Real>& direction, Real* out,
                        const LaunchParams& params) {
  using Kernel = SeTSum<Real, N, Tangent>;
  const int waves = params.team_size / SpaceTraits<Space>::wave_size;
  const Index teams_per_slice = divide_up(in.atoms, waves);
  // Reducing the powers over the wave pays only for many pairs.
  const bool by_powers = in.per_atom >= 128 && in.table.grid.last_row > 0;
  ScratchLayout scratch;
  const Kernel kernel{in,
                      direction,
                      out,
                      params.lanes_per_item,
                      static_cast<int>(teams_per_slice),
                      by_powers,
                      std::max(in.table.zero_row - 1, 0),
                      scratch.add<typename Kernel::Term>(by_powers ? 2 * params.team_size : 0)};
  const Index teams = teams_per_slice * divide_up(in.table.width / N, params.lanes_per_item);
  launch(space, label, {teams, params.team_size, scratch.bytes()}, kernel);
}

template <bool Tangent, class Space, class Real>
void launch_se_t_sum(const Space& space, const char* label, const Lookups<Real>& in,
                     const SeTDerivativeArrays<const Real>& direction, Real* out,
                     const LaunchParams& wanted) {
  const auto run = [&](auto n) {
    constexpr int N = decltype(n)::value;
    const Problem problem =
        problem_of(Tangent ? Operation::se_t_grad_grad : Operation::se_t_forward, in, N);
    launch_as_chosen(space, label, problem, wanted, [&](const LaunchParams& params) {
      launch_se_t_sum_as<N, Tangent>(space, label, in, direction, out, params);
    });
  };
  with_pack_size<Real>(in.table.width, run, out);
}

}  // namespace dptab::detail
