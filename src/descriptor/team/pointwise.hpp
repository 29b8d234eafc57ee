#pragma once

// The team kernels of se_r and se_t_tebd, which have a row of channels per input. They are bound
// by memory, so a wave takes a flat range of inputs regardless of atoms.

#include <dptab/core/launch.hpp>

#include "descriptor/team/tiled_grad.hpp"

namespace dptab::detail {

/// How a wave spreads over its inputs: `groups` groups of `lanes` lanes, which need not be a power
/// of two, take consecutive inputs in each of `steps` steps.
struct WaveWalk {
  int lanes;
  int groups;
  int steps;

  KOKKOS_FORCEINLINE_FUNCTION int inputs() const { return groups * steps; }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Index first_input(const Team& team) const {
    return (team.index() * team.waves() + team.wave()) * inputs();
  }
};

inline WaveWalk walk_of(int packs, int wave_size, const LaunchParams& params) {
  const int lanes = even_share(packs, params.lanes_per_item);
  return {lanes, wave_size / lanes, smaller(params.items_per_thread, lanes)};
}

/// A lane's place in its wave's walk, and the input that it has located for the wave.
template <class Real>
struct Walker {
  Index first;  ///< the wave's first input
  int count;    ///< the wave's inputs
  int group;
  int position;
  bool walks;
  Location<Real> located;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Walker(const Team& team, const Lookups<Real>& in,
                                     const WaveWalk& walk)
      : first(walk.first_input(team)),
        count(static_cast<int>(smaller<Index>(walk.inputs(), in.count() - first))),
        group(team.lane() / walk.lanes),
        position(team.lane() % walk.lanes),
        walks(team.lane() < walk.groups * walk.lanes),
        located{} {
    if (team.lane() < count) {
      located = in.table.grid.locate(
          team.template load<Real, Access::streaming>(in.x + first + team.lane()));
    }
  }
};

/// Writes G or, with `Tangent`, G' times the input's direction.
template <class Real, int N, bool Tangent>
struct PointwiseRows {
  Lookups<Real> in;
  const Real* direction;
  Real* out;
  WaveWalk walk;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Walker<Real> me(team, in, walk);
    if (me.count <= 0) return;
    const int width = in.table.width;
    [[maybe_unused]] Real my_direction = 0;
    if (Tangent && team.lane() < me.count) my_direction = direction[me.first + team.lane()];

    for (int pass = 0; pass < width; pass += walk.lanes * N) {
      const int channel = pass + me.position * N;
      HeldRow<Real, N> row;
      for (int step = 0; step < walk.steps; ++step) {
        const int input = me.group + step * walk.groups;
        const int source = input & (Team::wave_size - 1);
        const Location<Real> at = location_from(team, me.located, source);
        [[maybe_unused]] const Real factor = Tangent ? team.shuffle(my_direction, source) : Real(0);
        if (!me.walks || input >= me.count || channel >= width) continue;
        row.hold(team, in.table, at.row, channel);
        Pack<Real, N> result;
        DPTAB_UNROLL
        for (int i = 0; i < N; ++i) {
          result[i] = Tangent ? row[i].slope(at.offset) * factor : row[i].value(at.offset);
        }
        store_pack<Access::streaming>(team, out + (me.first + input) * width + channel, result);
      }
    }
  }
};

template <bool Tangent, class Space, class Real>
void launch_pointwise_rows(const Space& space, const char* label, const Lookups<Real>& in,
                           const Real* direction, Real* out, const LaunchParams& wanted) {
  constexpr int wave_size = SpaceTraits<Space>::wave_size;
  const auto run = [&](auto n) {
    using Kernel = PointwiseRows<Real, decltype(n)::value, Tangent>;
    const Problem problem =
        problem_of(Tangent ? Operation::se_r_grad_grad : Operation::se_r_forward, in, n);
    launch_as_chosen(space, label, problem, wanted, [&](const LaunchParams& params) {
      const Kernel kernel{in, direction, out, walk_of(problem.packs(), wave_size, params)};
      const int per_team = params.team_size / wave_size * kernel.walk.inputs();
      launch(space, label, {divide_up(in.count(), per_team), params.team_size, 0}, kernel);
    });
  };
  with_pack_size<Real>(in.table.width, run, out);
}

template <class Real, int N>
KOKKOS_FORCEINLINE_FUNCTION Real slope_dot(const RowPack<Real, N>& row, Real offset,
                                           const Pack<Real, N>& weights) {
  Real sum = row[0].slope(offset) * weights[0];
  DPTAB_UNROLL
  for (int i = 1; i < N; ++i) sum += row[i].slope(offset) * weights[i];
  return sum;
}

/// The gradient in waves. Lanes leave their partial sums in scratch, and the lane that located an
/// input adds them up: that costs less than shuffles, and serves groups of any size.
template <class Real, int N>
struct PointwiseGradInWaves {
  static constexpr int min_teams_per_unit = 4;
  Lookups<Real> in;
  const Real* dy;
  Real* dy_dx;
  WaveWalk walk;
  int inputs_ahead;  ///< how far ahead to fetch for the waves that start next; 0 for not at all
  ScratchSlot<Real> partial_sums;

  /// The odd stride keeps the steps of one lane in different banks.
  KOKKOS_FORCEINLINE_FUNCTION static int step_size(int wave_size) { return wave_size + 1; }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int width = in.table.width;
    const Index ahead = walk.first_input(team) + inputs_ahead;
    if (inputs_ahead > 0 && ahead + walk.inputs() <= in.count()) {
      prefetch_with_wave(team, dy + ahead * width, walk.inputs() * width);
      prefetch_with_wave(team, in.x + ahead, walk.inputs());
    }
    const Walker<Real> me(team, in, walk);
    if (me.count <= 0) return;
    const auto partial = team.scratch(partial_sums);
    const int stride = step_size(Team::wave_size);
    const int base = team.wave() * walk.steps * stride;
    const Real* my_dy = dy + me.first * width;

    // Lanes with nothing to do repeat a neighbour's loads, which costs less than a branch.
    for (int pass = 0; pass < width; pass += walk.lanes * N) {
      const int wanted = pass + me.position * N;
      const int channel = smaller(wanted, width - N);
      HeldRow<Real, N> row;
      DPTAB_NO_UNROLL
      for (int step = 0; step < walk.steps; ++step) {
        const int input =
            smaller(smaller(me.group, walk.groups - 1) + step * walk.groups, me.count - 1);
        const auto weights =
            load_pack<N, Access::streaming>(team, my_dy + (input * width + channel));
        const Location<Real> at = location_from(team, me.located, input);
        row.hold(team, in.table, at.row, channel);
        const int index = base + step * stride + team.lane();
        const Real sum = slope_dot<Real, N>(row, at.offset, weights);
        if (pass == 0) {
          partial.store(index, sum);
        } else if (wanted == channel) {
          partial.store(index, sum + partial.load(index));
        }
      }
    }
    team.wave_sync();
    if (team.lane() >= me.count) return;
    const int first =
        base + team.lane() / walk.groups * stride + team.lane() % walk.groups * walk.lanes;
    Real sum = 0;
    for (int i = 0; i < walk.lanes; ++i) sum += partial.load(first + i);
    team.template store<Real, Access::streaming>(dy_dx + me.first + team.lane(), sum);
  }
};

/// The gradient for `TiledGrad`.
template <class Real, int N>
struct PointwiseGradient : Unfolded<Real> {
  const Real* dy;
  Real* dy_dx;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void take_turns(const Team& team, Index atom, const Fold& /*fold*/,
                                              const Turn<Real> (&turns)[1],
                                              const LaneGroup& group) const {
    const PackedTable<Real>& table = this->in.table;
    const Turn<Real>& turn = turns[0];
    const Index input = atom * this->in.per_atom + turn.slot;
    Real sum = 0;
    for (int channel = group.position * N; channel < table.width; channel += group.lanes * N) {
      RowPack<Real, N> row;
      row.load(team, table, turn.at.row, channel);
      sum += slope_dot(row, turn.at.offset,
                       load_pack<N, Access::streaming>(team, dy + input * table.width + channel));
    }
    sum = wave_reduce(team, sum, Sum{}, group.lanes);
    if (turn.active && group.position == 0) dy_dx[input] = sum;
  }
};

template <int N, class Space, class Real>
void launch_pointwise_grad_as(const Space& space, const char* label, const Lookups<Real>& in,
                              const Real* dy, Real* dy_dx, const LaunchParams& params) {
  if (params.shape == Shape::tiled) {
    const PointwiseGradient<Real, N> gradient{{in}, dy, dy_dx};
    return launch_tiled_grad<Real>(space, label, gradient, params);
  }
  using Kernel = PointwiseGradInWaves<Real, N>;
  constexpr int wave_size = SpaceTraits<Space>::wave_size;
  const WaveWalk walk = walk_of(in.table.width / N, wave_size, params);
  const int waves = params.team_size / wave_size;
  // Wide rows would push each other out of the cache before their turn.
  const bool narrow = Index{walk.inputs()} * in.table.width * Index{sizeof(Real)} <= 8192;
  const int inputs_ahead =
      narrow ? 2 * SpaceTraits<Space>::compute_units(space) * walk.inputs() : 0;
  ScratchLayout scratch;
  const auto sums = scratch.add<Real>(waves * walk.steps * Kernel::step_size(wave_size));
  const Kernel kernel{in, dy, dy_dx, walk, inputs_ahead, sums};
  const Index teams = divide_up(in.count(), waves * walk.inputs());
  launch(space, label, {teams, params.team_size, scratch.bytes()}, kernel);
}

template <class Space, class Real>
void launch_pointwise_grad(const Space& space, const char* label, const Lookups<Real>& in,
                           const Real* dy, Real* dy_dx, const LaunchParams& wanted) {
  const auto run = [&](auto n) {
    constexpr int N = decltype(n)::value;
    const Problem problem = problem_of(Operation::se_r_grad, in, N);
    launch_as_chosen(space, label, problem, wanted, [&](const LaunchParams& params) {
      launch_pointwise_grad_as<N>(space, label, in, dy, dy_dx, params);
    });
  };
  with_pack_size<Real>(in.table.width, run, dy);
}

}  // namespace dptab::detail
