#pragma once

// The SE-A descriptor. Calls are ordered on `space` and do not block; see docs/kernels.md.

#include <dptab/core/launch_params.hpp>
#include <dptab/descriptor/se_a_arguments.hpp>
#include <dptab/table/table.hpp>

namespace dptab {

template <class Real, class Space>
using SeAInputsOn = detail::Given<SeAInputs<Real, typename Space::memory_space>>;
template <class T, class Space>
using SeADerivativesOn = detail::Given<SeADerivatives<T, typename Space::memory_space>>;

/// out[i,c,m] = sum_j G_m(em_x[i,j]) (1 + two_embed[i,j,m]) em[i,j,c], shaped (nloc, basis, width).
template <class Space, class Real>
void se_a_forward(const Space& space, const TableOn<Real, Space>& table,
                  const SeAInputsOn<Real, Space>& inputs, const Out<Real, 3, Space>& out,
                  const LaunchParams& params = {});

/// The gradient of sum(dy * out) with respect to each input.
template <class Space, class Real>
void se_a_grad(const Space& space, const TableOn<Real, Space>& table,
               const SeAInputsOn<Real, Space>& inputs, const In<Real, 3, Space>& dy,
               const SeADerivativesOn<Real, Space>& dy_d, const LaunchParams& params = {});

/// The derivative of `out` along the direction `dz_dy_d`.
template <class Space, class Real>
void se_a_grad_grad(const Space& space, const TableOn<Real, Space>& table,
                    const SeAInputsOn<Real, Space>& inputs,
                    const SeADerivativesOn<const Real, Space>& dz_dy_d,
                    const Out<Real, 3, Space>& dz_dy, const LaunchParams& params = {});

}  // namespace dptab
