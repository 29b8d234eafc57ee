#include "potential/dense/multiply.hpp"

#include "core/instantiate.hpp"
#include "core/run.hpp"
#include "potential/dense/gpu_blas.hpp"
#include "potential/dense/host_blas.hpp"
#include "potential/dense/team_product.hpp"

namespace dptab::potential::detail {

template <class Real>
struct PlainProduct {
  Product<Real> p;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Index first = item_of_wave(team) * product_rows_per_wave;
    if (first < p.rows) multiply_by_wave(team, p, first);
  }
};

/// Our threads share the rows, so that one setting decides how many cores a step takes.
template <class Space, class Real>
void multiply_on_host(const Space& space, const Product<Real>& whole) {
  constexpr int fewest_rows = 16;
  const int share = round_up(divide_up(whole.rows, host_threads(space)), fewest_rows);
  const OneBlasThread one_thread;
  constexpr Index much_work = 1 << 20;
  for_each_block(space, "dptab::potential::multiply", divide_up(whole.rows, share), much_work,
                 [=](Index index, Index /*end*/) {
                   const Index first = index * share;
                   Product<Real> part = whole;
                   part.a += first * whole.depth;
                   part.c += first * whole.columns;
                   part.rows = static_cast<int>(std::min<Index>(share, whole.rows - first));
                   host_gemm(part);
                 });
}

template <class Space, class Real>
void multiply_on(const Space& space, const Product<Real>& p,
                 [[maybe_unused]] const Buffer<char, Space>& workspace) {
  if constexpr (has_gpu_blas<Space>) {
    GpuBlas<Space>::gemm(space, p, workspace.data(), workspace.bytes());
  } else if constexpr (has_host_blas && !SpaceTraits<Space>::uses_teams) {
    multiply_on_host(space, p);
  } else {
    const PlainProduct<Real> kernel{p};
    run_waves(space, "dptab::potential::multiply", divide_up(p.rows, product_rows_per_wave),
              waves_of<Space>(2), 0, kernel);
  }
}

template <class Space>
Multiplier<Space>::Multiplier([[maybe_unused]] const Space& space) {
  if constexpr (has_gpu_blas<Space>) workspace_.reserve(GpuBlas<Space>::workspace_bytes(space));
}

template <class Space>
void Multiplier<Space>::operator()(const Space& space, const Product<double>& product) const {
  multiply_on(space, product, workspace_);
}

template <class Space>
void Multiplier<Space>::operator()(const Space& space, const Product<float>& product) const {
  multiply_on(space, product, workspace_);
}

#define DPTAB_INSTANTIATE(Space) template class Multiplier<Space>;
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab::potential::detail
