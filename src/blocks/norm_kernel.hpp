#pragma once

// The forward pass of every normalization. The options are uniform branches of one body.

#include "blocks/quantizer.hpp"
#include "blocks/row_moments.hpp"

namespace dptab::detail {

template <class T>
struct NormProblem {
  using Real = Arithmetic<T>;
  Rows<const T> x;
  Rows<const T> residual;
  const T* gamma;
  const T* beta;
  const Real* smooth_scale;
  Rows<T> out;
  Rows<T> residual_out;
  Quantizer quantizer;
  float* scale;
  int width;
  Real eps;
  bool centered;  ///< LayerNorm

  KOKKOS_FORCEINLINE_FUNCTION float scale_for(Magnitude<Real> largest) const {
    const auto quotient = static_cast<float>(bit_cast<Real>(largest) / quantizer.largest());
    return quotient == 0 ? 1.0F : quotient;
  }
};

template <class T, int N>
class NormKernel {
  using Real = Arithmetic<T>;
  using Values = Pack<Real, N>;

 public:
  static constexpr int pack = N;
  static constexpr int max_team_size = largest_team_without_spills;

  NormKernel(const NormProblem<T>& problem, const RowGrid& grid, ScratchLayout& scratch, int waves)
      : problem_(problem),
        grid_(grid),
        inverse_width_(1 / static_cast<Real>(grid.width)),
        sum_slot_(scratch.add_reduction<Real>(waves)),
        moments_slot_(scratch.add_reduction<Sums<Real, 2>>(waves)),
        largest_slot_(scratch.add_reduction<Magnitude<Real>>(waves)) {}

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const NormProblem<T>& p = problem_;
    const RowTeam<Team, N> row(team, grid_);
    Held<Values, N> held;
    const T* h = p.x[row.index()];
    if (p.residual.given()) {
      held = add_residual(team, row);
      h = p.residual_out[row.index()];
    } else {
      held = row.fetch_wide(h);
    }
    const auto reload = [&](Column column) { return load_wide<N>(team, h + column); };
    const RowMoments<Real> moments = moments_of(row, held, reload);

    Magnitude<Real> largest = 0;
    row.pass(held, reload, [&](Values& values, Column column) {
      values = normalize(team, moments, values, column);
      if (p.out.given()) {
        store_narrow(team, p.out[row.index()] + column, values);
      } else {
        DPTAB_UNROLL
        for (int j = 0; j < N; ++j) largest = larger_magnitude(largest, values[j]);
      }
    });
    if (p.out.given()) return;

    const float scale = p.scale_for(row.reduce(largest_slot_, largest, Max{}));
    if (row.leads()) p.scale[row.index()] = scale;
    const Divider divide(scale);
    std::uint8_t* q = p.quantizer.q[row.index()];
    row.pass(
        held, [&](Column column) { return normalize(team, moments, reload(column), column); },
        [&](const Values& y, Column column) { p.quantizer.store(team, q + column, y, divide); });
  }

 private:
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Held<Values, N> add_residual(const Team& team,
                                                           const RowTeam<Team, N>& row) const {
    const T* x = problem_.x[row.index()];
    const T* residual = problem_.residual[row.index()];
    T* h = problem_.residual_out[row.index()];
    const auto add = [](Values a, const Values& b) {
      DPTAB_UNROLL
      for (int j = 0; j < N; ++j) a[j] += b[j];
      return narrow_pack<T, N>(a);
    };
    const auto held_x = row.fetch(x);
    auto sums = row.fetch(residual);
    DPTAB_UNROLL
    for (int k = 0; k < held_packs<N>; ++k) {
      sums.at[k] = add(widen_pack<T, N>(held_x.at[k]), widen_pack<T, N>(sums.at[k]));
    }
    row.each_held([&](int k, Column column) {
      team.template store<Stored<T, N>, Access::streaming>(h + column, sums.at[k]);
    });
    row.each_from(held_packs<N>, [&](Column column) {
      team.store(h + column,
                 add(load_wide<N>(team, x + column), load_wide<N>(team, residual + column)));
    });
    Held<Values, N> held;
    DPTAB_UNROLL
    for (int k = 0; k < held_packs<N>; ++k) held.at[k] = widen_pack<T, N>(sums.at[k]);
    return held;
  }

  template <class Row, class Reload>
  KOKKOS_FORCEINLINE_FUNCTION RowMoments<Real> moments_of(const Row& row, Held<Values, N>& held,
                                                          const Reload& reload) const {
    Real estimate = 0;
    if (problem_.centered) {
      row.pass(held, reload, [&](const Values& h, Column) {
        DPTAB_UNROLL
        for (int j = 0; j < N; ++j) estimate += h[j];
      });
      estimate = row.reduce(sum_slot_, estimate, Sum{}) * inverse_width_;
    }
    Sums<Real, 2> sums{};
    row.pass(held, reload, [&](const Values& h, Column) {
      DPTAB_UNROLL
      for (int j = 0; j < N; ++j) {
        const Real d = h[j] - estimate;
        sums.of[0] += d;
        sums.of[1] += d * d;
      }
    });
    sums = row.reduce(moments_slot_, sums, Sum{});
    return RowMoments<Real>::from(estimate, problem_.centered ? sums.of[0] * inverse_width_ : 0,
                                  sums.of[1] * inverse_width_, problem_.eps);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Values normalize(const Team& team, const RowMoments<Real>& moments,
                                               Values values, Column column) const {
    const Values gamma = load_wide<N, Access::constant>(team, problem_.gamma + column);
    DPTAB_UNROLL
    for (int j = 0; j < N; ++j) values[j] = moments.standardize(values[j]) * gamma[j];
    if (problem_.beta != nullptr) {
      const Values beta = load_wide<N, Access::constant>(team, problem_.beta + column);
      DPTAB_UNROLL
      for (int j = 0; j < N; ++j) values[j] += beta[j];
    }
    if (problem_.smooth_scale != nullptr) {
      const Values smooth = load_wide<N, Access::constant>(team, problem_.smooth_scale + column);
      DPTAB_UNROLL
      for (int j = 0; j < N; ++j) values[j] *= smooth[j];
    }
    return values;
  }

  NormProblem<T> problem_;
  RowGrid grid_;
  Real inverse_width_;
  ReduceSlot<Real> sum_slot_;
  ReduceSlot<Sums<Real, 2>> moments_slot_;
  ReduceSlot<Magnitude<Real>> largest_slot_;
};

}  // namespace dptab::detail
