#pragma once

// With z the standardized row and g = dy * gamma:
// dx = (g - mean(g) - z * mean(g * z)) / deviation, where RMSNorm leaves out mean(g).

#include "blocks/row_moments.hpp"
#include "blocks/row_team.hpp"

namespace dptab::detail {

template <class T>
struct NormBackwardProblem {
  using Real = Arithmetic<T>;
  Rows<const T> x;
  Rows<const T> dy;
  Rows<const T> d_residual_out;
  const T* gamma;
  Rows<T> dx;
  Real* dgamma;
  Real* dbeta;
  Real* statistics;
  Index rows;
  int width;
  Real eps;
  bool centered;  ///< LayerNorm

  KOKKOS_FORCEINLINE_FUNCTION void keep(Index row, const RowMoments<Real>& moments) const {
    if (statistics == nullptr) return;
    statistics[2 * row] = moments.estimate + moments.correction;
    statistics[2 * row + 1] = moments.inverse_deviation;
  }

  KOKKOS_FORCEINLINE_FUNCTION RowMoments<Real> kept(Index row) const {
    return {statistics[2 * row], 0, statistics[2 * row + 1]};
  }
};

template <class T, int N>
class NormBackwardKernel {
  using Real = Arithmetic<T>;
  using Values = Pack<Real, N>;
  using Inputs = StoredPair<T, N>;

 public:
  static constexpr int pack = N;
  static constexpr int max_team_size = 512;

  NormBackwardKernel(const NormBackwardProblem<T>& problem, const RowGrid& grid,
                     ScratchLayout& scratch, int waves)
      : problem_(problem),
        grid_(grid),
        inverse_width_(1 / static_cast<Real>(grid.width)),
        sum_slot_(scratch.add_reduction<Real>(waves)),
        moments_slot_(scratch.add_reduction<Sums<Real, 4>>(waves)) {}

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const NormBackwardProblem<T>& p = problem_;
    const RowTeam<Team, N> row(team, grid_);
    const T* x = p.x[row.index()];
    const T* dy = p.dy[row.index()];
    auto held = row.fetch_pairs(x, dy);
    const auto reload = [&](Column column) { return row.load_pair(x, dy, column); };

    Real estimate = 0;
    if (p.centered) {
      row.pass(held, reload, [&](const Inputs& in, Column) {
        const Values h = widen_pack<T, N>(in.value);
        DPTAB_UNROLL
        for (int j = 0; j < N; ++j) estimate += h[j];
      });
      estimate = row.reduce(sum_slot_, estimate, Sum{}) * inverse_width_;
    }

    Sums<Real, 4> sums{};
    row.pass(held, reload, [&](const Inputs& in, Column column) {
      const Values h = widen_pack<T, N>(in.value);
      const Values g = times_gamma(team, in.gradient, column);
      DPTAB_UNROLL
      for (int j = 0; j < N; ++j) {
        const Real d = h[j] - estimate;
        sums = sums + Sums<Real, 4>{{d, d * d, g[j], g[j] * d}};
      }
    });
    sums = row.reduce(moments_slot_, sums, Sum{});
    const Real mean_d = p.centered ? sums.of[0] * inverse_width_ : 0;
    const Real mean_g = p.centered ? sums.of[2] * inverse_width_ : 0;
    const auto moments =
        RowMoments<Real>::from(estimate, mean_d, sums.of[1] * inverse_width_, p.eps);
    const Real mean_gz =
        (sums.of[3] * inverse_width_ - mean_g * mean_d) * moments.inverse_deviation;
    if (row.leads()) p.keep(row.index(), moments);

    row.pass(held, reload, [&](const Inputs& in, Column column) {
      const Values h = widen_pack<T, N>(in.value);
      const Values g = times_gamma(team, in.gradient, column);
      Values dx{};
      if (p.d_residual_out.given()) {
        dx = load_wide<N, Access::streaming>(team, p.d_residual_out[row.index()] + column);
      }
      DPTAB_UNROLL
      for (int j = 0; j < N; ++j) {
        dx[j] += before_standardizing(g[j], moments.standardize(h[j]), mean_g, mean_gz,
                                      moments.inverse_deviation);
      }
      store_narrow(team, p.dx[row.index()] + column, dx);
    });
  }

 private:
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Values times_gamma(const Team& team, const Stored<T, N>& dy,
                                                 Column column) const {
    const Values gamma = load_wide<N, Access::constant>(team, problem_.gamma + column);
    Values g = widen_pack<T, N>(dy);
    DPTAB_UNROLL
    for (int j = 0; j < N; ++j) g[j] *= gamma[j];
    return g;
  }

  NormBackwardProblem<T> problem_;
  RowGrid grid_;
  Real inverse_width_;
  ReduceSlot<Real> sum_slot_;
  ReduceSlot<Sums<Real, 4>> moments_slot_;
};

/// dgamma and dbeta. A team sums a strip of columns over all rows, which needs neither atomics nor
/// memory for partial sums.
template <class T>
struct ColumnSumKernel {
  using Real = Arithmetic<T>;
  static constexpr int max_team_size = 1024;
  /// One 32-byte sector, for as many teams as coalescing allows.
  static constexpr int strip = 32 / sizeof(T);

  NormBackwardProblem<T> p;
  ScratchSlot<Sums<Real, 2>> partial_slot;  ///< one per thread

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index column = team.index() * strip + team.rank() % strip;
    const int rows_at_once = team.size() / strip;
    Sums<Real, 2> sums{};
    if (column < p.width) {
      for (Index row = team.rank() / strip; row < p.rows; row += rows_at_once) {
        const Real dy = widen(p.dy[row][column]);
        if (p.dgamma != nullptr)
          sums.of[0] += dy * p.kept(row).standardize(widen(p.x[row][column]));
        sums.of[1] += dy;
      }
    }
    const auto partial = team.scratch(partial_slot);
    partial.store(team.rank(), sums);
    team.barrier();
    if (team.rank() >= strip || column >= p.width) return;
    for (int i = 1; i < rows_at_once; ++i) sums = sums + partial.load(i * strip + team.rank());
    if (p.dgamma != nullptr) p.dgamma[column] = sums.of[0];
    if (p.dbeta != nullptr) p.dbeta[column] = sums.of[1];
  }
};

}  // namespace dptab::detail
