#pragma once

#include <cmath>

#include "blocks/row_team.hpp"
#include "blocks/softmax_terms.hpp"

namespace dptab::detail {

template <class T>
struct SoftmaxProblem {
  Rows<const T> x;   ///< the forward pass's result, in the backward pass
  Rows<const T> dy;  ///< backward only
  Rows<T> out;
  int width;
};

template <class T, int N>
class SoftmaxKernel {
  using Real = Arithmetic<T>;
  using Values = Pack<Real, N>;

 public:
  static constexpr int pack = N;
  static constexpr int max_team_size = 1024;

  SoftmaxKernel(const SoftmaxProblem<T>& problem, const RowGrid& grid, ScratchLayout& scratch,
                int waves)
      : problem_(problem), grid_(grid), slot_(scratch.add_reduction<Real>(waves)) {}

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const RowTeam<Team, N> row(team, grid_);
    const T* x = problem_.x[row.index()];
    auto held = row.fetch_wide(x);
    const auto reload = [&](Column column) { return load_wide<N>(team, x + column); };

    // A NaN need not win here: it reaches every result through the sum.
    Real largest = -Real{INFINITY};
    row.pass(held, reload, [&](const Values& values, Column) {
      DPTAB_UNROLL
      for (int j = 0; j < N; ++j) largest = std::fmax(largest, values[j]);
    });
    const Real shift = softmax_shift(row.reduce(slot_, largest, Max{}));
    const auto exponentiate = [shift](Values values) {
      DPTAB_UNROLL
      for (int j = 0; j < N; ++j) values[j] = std::exp(values[j] - shift);
      return values;
    };

    Real sum = 0;
    row.pass(held, reload, [&](Values& values, Column) {
      values = exponentiate(values);
      DPTAB_UNROLL
      for (int j = 0; j < N; ++j) sum += values[j];
    });
    const Real factor = softmax_factor(row.reduce(slot_, sum, Sum{}));

    row.pass(
        held, [&](Column column) { return exponentiate(reload(column)); },
        [&](Values& values, Column column) {
          DPTAB_UNROLL
          for (int j = 0; j < N; ++j) values[j] *= factor;
          store_narrow(team, problem_.out[row.index()] + column, values);
        });
  }

 private:
  SoftmaxProblem<T> problem_;
  RowGrid grid_;
  ReduceSlot<Real> slot_;
};

template <class T, int N>
class SoftmaxBackwardKernel {
  using Real = Arithmetic<T>;
  using Values = Pack<Real, N>;

 public:
  static constexpr int pack = N;
  static constexpr int max_team_size = 512;

  SoftmaxBackwardKernel(const SoftmaxProblem<T>& problem, const RowGrid& grid,
                        ScratchLayout& scratch, int waves)
      : problem_(problem), grid_(grid), slot_(scratch.add_reduction<Real>(waves)) {}

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const RowTeam<Team, N> row(team, grid_);
    auto pairs = row.fetch_pairs(problem_.x[row.index()], problem_.dy[row.index()]);
    const auto reload = [&](Column column) {
      return row.load_pair(problem_.x[row.index()], problem_.dy[row.index()], column);
    };

    Real dot = 0;
    row.pass(pairs, reload, [&](const StoredPair<T, N>& pair, Column) {
      const Values y = widen_pack<T, N>(pair.value);
      const Values dy = widen_pack<T, N>(pair.gradient);
      DPTAB_UNROLL
      for (int j = 0; j < N; ++j) dot += y[j] * dy[j];
    });
    dot = row.reduce(slot_, dot, Sum{});

    row.pass(pairs, reload, [&](const StoredPair<T, N>& pair, Column column) {
      Values dx = widen_pack<T, N>(pair.value);
      const Values dy = widen_pack<T, N>(pair.gradient);
      DPTAB_UNROLL
      for (int j = 0; j < N; ++j) dx[j] *= dy[j] - dot;
      store_narrow(team, problem_.out[row.index()] + column, dx);
    });
  }

 private:
  SoftmaxProblem<T> problem_;
  RowGrid grid_;
  ReduceSlot<Real> slot_;
};

}  // namespace dptab::detail
