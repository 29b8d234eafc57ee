#pragma once

// Matrix products within a kernel.

#include "core/run.hpp"
#include "potential/dense/thread_product.hpp"
#include "potential/model/from_core.hpp"

namespace dptab::potential::detail {

inline constexpr int product_rows_per_wave = 4;

/// A wave computes `product_rows_per_wave` rows of the product, from row `first` on.
template <class Team, class Real>
KOKKOS_FORCEINLINE_FUNCTION void multiply_by_wave(const Team& team, const Product<Real>& p,
                                                  Index first) {
  using Columns = ColumnBatch<Team::wave_size>;
  for (Columns batch{team.lane(), p.columns}; batch.any(); batch.next()) {
    Real sums[product_rows_per_wave][Columns::size] = {};
    for (Index k = 0; k < p.depth; ++k) {
      const Real* b = p.b + k * p.columns;
      DPTAB_UNROLL
      for (int r = 0; r < product_rows_per_wave; ++r) {
        const Real a = p.a[smaller<Index>(first + r, p.rows - 1) * p.depth + k];
        batch.each([&](int i, int n) { sums[r][i] += a * b[n]; });
      }
    }
    DPTAB_UNROLL
    for (int r = 0; r < product_rows_per_wave; ++r) {
      if (first + r >= p.rows) break;
      Real* c = p.c + (first + r) * p.columns;
      batch.each_once([&](int i, int n) { c[n] = p.add ? c[n] + sums[r][i] : sums[r][i]; });
    }
  }
}

/// The whole team computes the product, a CPU thread by the BLAS. Ends in a barrier. It is not
/// inlined, since a kernel may have a dozen.
template <class Team, class Real>
__attribute__((noinline)) KOKKOS_FUNCTION void multiply_by_team(const Team& team,
                                                                const Product<Real> p) {
#if !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
  if (Team::wave_size == 1 && multiply_by_blas(p)) return;
#endif
  const int stride = team.waves() * product_rows_per_wave;
  for (int first = team.wave() * product_rows_per_wave; first < p.rows; first += stride)
    multiply_by_wave(team, p, first);
  team.barrier();
}

/// `run_teams` for a kernel that calls `multiply_by_team`.
template <class Space, class Kernel>
void run_multiplying_teams(const Space& space, const char* label, const TeamGrid& grid,
                           const Kernel& kernel) {
  constexpr Index much_work = 1 << 20;
  const auto run = [&] { run_teams(space, label, grid, much_work, kernel); };
  SpaceTraits<Space>::uses_teams ? run() : with_one_blas_thread(run);
}

}  // namespace dptab::potential::detail
