#pragma once

#include "descriptor/team/tiled_grad.hpp"

namespace dptab::detail {

/// The arithmetic of se_t grad straight from the table.
template <class Real, int N>
struct SeTGradient : Unfolded<Real> {
  const Real* dy;
  SeTDerivativeArrays<Real> dy_d;

  /// The sums of G dy and G' dy over the channels of one lane of `group`.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION ValueAndSlope<Real> dot(const Team& team, Index atom,
                                                      const Location<Real>& at,
                                                      const LaneGroup& group) const {
    const PackedTable<Real>& table = this->in.table;
    ValueAndSlope<Real> sums{0, 0};
    DPTAB_NO_UNROLL
    for (int channel = group.position * N; channel < table.width; channel += group.lanes * N) {
      RowPack<Real, N> row;
      row.load(team, table, at.row, channel);
      const auto weights = load_pack<N, Access::constant>(team, dy + atom * table.width + channel);
      DPTAB_UNROLL
      for (int i = 0; i < N; ++i) {
        const auto g = row[i].value_and_slope(at.offset);
        sums = {sums.value + g.value * weights[i], sums.slope + g.slope * weights[i]};
      }
    }
    return sums;
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void write(const Team& team, Index pair, Real x,
                                         const ValueAndSlope<Real>& sums) const {
    team.template store<Real, Access::streaming>(dy_d.em_x + pair, x * sums.slope);
    team.template store<Real, Access::streaming>(dy_d.em + pair, sums.value);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void take_turns(const Team& team, Index atom, const Fold& /*fold*/,
                                              const Turn<Real> (&turns)[1],
                                              const LaneGroup& group) const {
    const ValueAndSlope<Real> mine = dot(team, atom, turns[0].at, group);
    const ValueAndSlope<Real> sums{wave_reduce(team, mine.value, Sum{}, group.lanes),
                                   wave_reduce(team, mine.slope, Sum{}, group.lanes)};
    const Index pair = atom * this->in.per_atom + turns[0].slot;
    if (turns[0].active && group.position == 0) write(team, pair, this->in.x[pair], sums);
  }
};

/// se_t grad for many pairs per atom. Nearly all of them fall into the rows around 0, so the team
/// contracts those rows with the atom's `dy`, after which a pair costs one scalar quintic.
template <class Real, int N>
struct SeTGradContracted {
  static constexpr int min_teams_per_unit = 4;
  static constexpr int batch = 4;
  SeTGradient<Real, N> gradient;
  int first_row;
  int rows;
  ScratchSlot<Real> contracted_rows;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Lookups<Real>& in = gradient.in;
    const Index atom = team.index();
    const Index first_pair = atom * in.per_atom;
    const auto contracted = team.scratch(contracted_rows);
    Real x[batch];
    const auto load_batch = [&](int begin) {
      DPTAB_UNROLL
      for (int b = 0; b < batch; ++b) {
        const int pair = begin + b * team.size();
        x[b] = pair < in.per_atom
                   ? team.template load<Real, Access::streaming>(in.x + first_pair + pair)
                   : Real(0);
      }
    };
    load_batch(team.rank());
    for (int entry = team.rank(); entry < 6 * rows; entry += team.size()) {
      contracted.store(entry, contract(team, atom, entry));
    }
    team.barrier();

    for (int begin = team.rank(); begin < in.per_atom;) {
      DPTAB_UNROLL
      for (int b = 0; b < batch; ++b) {
        const int pair = begin + b * team.size();
        if (pair >= in.per_atom) break;
        const Location<Real> at = in.table.grid.locate(x[b]);
        const int row = at.row - first_row;
        ValueAndSlope<Real> sums;
        if (row >= 0 && row < rows) {
          Quintic<Real> quintic;
          DPTAB_UNROLL
          for (int k = 0; k < 6; ++k) quintic.a[k] = contracted.load(6 * row + k);
          sums = quintic.value_and_slope(at.offset);
        } else {
          sums = gradient.dot(team, atom, at, {0, 1});
        }
        gradient.write(team, first_pair + pair, x[b], sums);
      }
      begin += batch * team.size();
      load_batch(begin);
    }
  }

  /// The sum over channels of `dy` times one coefficient of one row.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Real contract(const Team& team, Index atom, int entry) const {
    const PackedTable<Real>& table = gradient.in.table;
    const Real* coefficient = table.row(first_row) + static_cast<Index>(entry) * table.stride;
    Real sum = 0;
    for (int channel = 0; channel < table.width; channel += N) {
      const auto a = load_pack<N, Access::constant>(team, coefficient + channel);
      const auto weights =
          load_pack<N, Access::constant>(team, gradient.dy + atom * table.width + channel);
      DPTAB_UNROLL
      for (int i = 0; i < N; ++i) sum += a[i] * weights[i];
    }
    return sum;
  }
};

template <class Space, class Real, int N>
void launch_se_t_grad_contracted(const Space& space, const char* label,
                                 const SeTGradient<Real, N>& gradient, int team_size) {
  constexpr int busy_rows = 32;
  const Lookups<Real>& in = gradient.in;
  const int first_row = std::max(in.table.zero_row - busy_rows / 2, 0);
  const int rows = std::min(busy_rows, in.table.grid.last_row + 1 - first_row);
  ScratchLayout scratch;
  const SeTGradContracted<Real, N> kernel{gradient, first_row, rows, scratch.add<Real>(6 * rows)};
  launch(space, label, {in.atoms, team_size, scratch.bytes()}, kernel);
}

template <class Space, class Real>
void launch_se_t_grad(const Space& space, const char* label, const Lookups<Real>& in,
                      const Real* dy, const SeTDerivativeArrays<Real>& dy_d,
                      const LaunchParams& wanted) {
  const auto run = [&](auto n) {
    const SeTGradient<Real, decltype(n)::value> gradient{{in}, dy, dy_d};
    const Problem problem = problem_of(Operation::se_t_grad, in, n);
    launch_as_chosen(space, label, problem, wanted, [&](const LaunchParams& params) {
      if (params.shape == Shape::tiled) {
        return launch_tiled_grad<Real>(space, label, gradient, params);
      }
      launch_se_t_grad_contracted(space, label, gradient, params.team_size);
    });
  };
  with_pack_size<Real>(in.table.width, run, dy);
}

}  // namespace dptab::detail
