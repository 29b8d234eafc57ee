#pragma once

// The SE-R descriptor. Calls are ordered on `space` and do not block; see docs/kernels.md.

#include <dptab/core/launch_params.hpp>
#include <dptab/table/table.hpp>

namespace dptab {

/// out[i,j,m] = G_m(em[i,j]), shaped (nloc, nnei, width).
template <class Space, class Real>
void se_r_forward(const Space& space, const TableOn<Real, Space>& table,
                  const In<Real, 2, Space>& em, const Out<Real, 3, Space>& out,
                  const LaunchParams& params = {});

/// dy_dem[i,j] = sum_m G'_m(em[i,j]) dy[i,j,m].
template <class Space, class Real>
void se_r_grad(const Space& space, const TableOn<Real, Space>& table, const In<Real, 2, Space>& em,
               const In<Real, 3, Space>& dy, const Out<Real, 2, Space>& dy_dem,
               const LaunchParams& params = {});

/// dz_dy[i,j,m] = G'_m(em[i,j]) dz_dy_dem[i,j].
template <class Space, class Real>
void se_r_grad_grad(const Space& space, const TableOn<Real, Space>& table,
                    const In<Real, 2, Space>& em, const In<Real, 2, Space>& dz_dy_dem,
                    const Out<Real, 3, Space>& dz_dy, const LaunchParams& params = {});

}  // namespace dptab
