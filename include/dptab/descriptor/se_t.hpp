#pragma once

// The SE-T descriptors, plain and with type embedding. `em_x` is (nloc, nnei_i, nnei_j) and stands
// in for DeePMD-kit's `em` too, which its kernels never read.
// Calls are ordered on `space` and do not block; see docs/kernels.md.

#include <dptab/core/launch_params.hpp>
#include <dptab/table/table.hpp>

namespace dptab {

/// out[i,m] = sum_jk x G_m(x) with x = em_x[i,j,k], shaped (nloc, width).
template <class Space, class Real>
void se_t_forward(const Space& space, const TableOn<Real, Space>& table,
                  const In<Real, 3, Space>& em_x, const Out<Real, 2, Space>& out,
                  const LaunchParams& params = {});

/// dy_dem_x = x sum_m G'_m dy[i,m] and dy_dem = sum_m G_m dy[i,m]; their sum is the gradient.
template <class Space, class Real>
void se_t_grad(const Space& space, const TableOn<Real, Space>& table,
               const In<Real, 3, Space>& em_x, const In<Real, 2, Space>& dy,
               const Out<Real, 3, Space>& dy_dem_x, const Out<Real, 3, Space>& dy_dem,
               const LaunchParams& params = {});

/// dz_dy[i,m] = sum_jk (G_m dz_dy_dem + x G'_m dz_dy_dem_x).
template <class Space, class Real>
void se_t_grad_grad(const Space& space, const TableOn<Real, Space>& table,
                    const In<Real, 3, Space>& em_x, const In<Real, 3, Space>& dz_dy_dem_x,
                    const In<Real, 3, Space>& dz_dy_dem, const Out<Real, 2, Space>& dz_dy,
                    const LaunchParams& params = {});

/// out[i,j,k,m] = G_m(em_x[i,j,k]), shaped (nloc, nnei_i, nnei_j, width).
template <class Space, class Real>
void se_t_tebd_forward(const Space& space, const TableOn<Real, Space>& table,
                       const In<Real, 3, Space>& em_x, const Out<Real, 4, Space>& out,
                       const LaunchParams& params = {});

/// dy_dem_x[i,j,k] = sum_m G'_m dy[i,j,k,m].
template <class Space, class Real>
void se_t_tebd_grad(const Space& space, const TableOn<Real, Space>& table,
                    const In<Real, 3, Space>& em_x, const In<Real, 4, Space>& dy,
                    const Out<Real, 3, Space>& dy_dem_x, const LaunchParams& params = {});

/// dz_dy[i,j,k,m] = G'_m dz_dy_dem_x[i,j,k].
template <class Space, class Real>
void se_t_tebd_grad_grad(const Space& space, const TableOn<Real, Space>& table,
                         const In<Real, 3, Space>& em_x, const In<Real, 3, Space>& dz_dy_dem_x,
                         const Out<Real, 4, Space>& dz_dy, const LaunchParams& params = {});

}  // namespace dptab
