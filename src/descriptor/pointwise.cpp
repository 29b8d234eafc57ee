// se_r and se_t_tebd, which differ only in their zones and in the rank of their arrays.

#include "descriptor/team/pointwise.hpp"

#include <dptab/descriptor/se_r.hpp>
#include <dptab/descriptor/se_t.hpp>

#include "core/instantiate.hpp"
#include "descriptor/checks.hpp"
#include "descriptor/host/for_each.hpp"
#include "descriptor/host/pointwise.hpp"

namespace dptab {
namespace detail {

template <bool Tangent, class Space, class Real>
void run_pointwise_rows(const Space& space, const char* label, const Lookups<Real>& in,
                        const Given<Real>* direction, Real* out,
                        [[maybe_unused]] const LaunchParams& params) {
  if constexpr (SpaceTraits<Space>::uses_teams) {
    launch_pointwise_rows<Tangent>(space, label, in, direction, out, params);
  } else {
    for_each_input(space, label, in, [=](Index input, Location<Real> at) {
      write_pointwise_row<Tangent>(in, direction, out, input, at);
    });
  }
}

template <class Space, class Real>
void run_pointwise_grad(const Space& space, const char* label, const Lookups<Real>& in,
                        const Real* dy, Real* dy_dx, [[maybe_unused]] const LaunchParams& params) {
  if constexpr (SpaceTraits<Space>::uses_teams) {
    launch_pointwise_grad(space, label, in, dy, dy_dx, params);
  } else {
    for_each_input(space, label, in, [=](Index input, Location<Real> at) {
      dy_dx[input] = pointwise_gradient(in, dy, input, at);
    });
  }
}

}  // namespace detail

template <class Space, class Real>
void se_r_forward(const Space& space, const TableOn<Real, Space>& table,
                  const In<Real, 2, Space>& em, const Out<Real, 3, Space>& out,
                  const LaunchParams& params) {
  const char* label = "dptab::se_r_forward";
  const detail::Region region(label);
  detail::DescriptorCheck(label, table, Zones::radial)
      .lookups("em", em)
      .per_lookup_and_channel("out", out);
  detail::run_pointwise_rows<false>(space, label, detail::lookups_of(table, em), nullptr,
                                    out.data(), params);
}

template <class Space, class Real>
void se_r_grad(const Space& space, const TableOn<Real, Space>& table, const In<Real, 2, Space>& em,
               const In<Real, 3, Space>& dy, const Out<Real, 2, Space>& dy_dem,
               const LaunchParams& params) {
  const char* label = "dptab::se_r_grad";
  const detail::Region region(label);
  detail::DescriptorCheck(label, table, Zones::radial)
      .lookups("em", em)
      .per_lookup_and_channel("dy", dy)
      .per_lookup("dy_dem", dy_dem);
  detail::run_pointwise_grad(space, label, detail::lookups_of(table, em), dy.data(), dy_dem.data(),
                             params);
}

template <class Space, class Real>
void se_r_grad_grad(const Space& space, const TableOn<Real, Space>& table,
                    const In<Real, 2, Space>& em, const In<Real, 2, Space>& dz_dy_dem,
                    const Out<Real, 3, Space>& dz_dy, const LaunchParams& params) {
  const char* label = "dptab::se_r_grad_grad";
  const detail::Region region(label);
  detail::DescriptorCheck(label, table, Zones::radial)
      .lookups("em", em)
      .per_lookup("dz_dy_dem", dz_dy_dem)
      .per_lookup_and_channel("dz_dy", dz_dy);
  detail::run_pointwise_rows<true>(space, label, detail::lookups_of(table, em), dz_dy_dem.data(),
                                   dz_dy.data(), params);
}

template <class Space, class Real>
void se_t_tebd_forward(const Space& space, const TableOn<Real, Space>& table,
                       const In<Real, 3, Space>& em_x, const Out<Real, 4, Space>& out,
                       const LaunchParams& params) {
  const char* label = "dptab::se_t_tebd_forward";
  const detail::Region region(label);
  detail::DescriptorCheck(label, table, Zones::angular)
      .lookups("em_x", em_x)
      .per_lookup_and_channel("out", out);
  detail::run_pointwise_rows<false>(space, label, detail::lookups_of(table, em_x), nullptr,
                                    out.data(), params);
}

template <class Space, class Real>
void se_t_tebd_grad(const Space& space, const TableOn<Real, Space>& table,
                    const In<Real, 3, Space>& em_x, const In<Real, 4, Space>& dy,
                    const Out<Real, 3, Space>& dy_dem_x, const LaunchParams& params) {
  const char* label = "dptab::se_t_tebd_grad";
  const detail::Region region(label);
  detail::DescriptorCheck(label, table, Zones::angular)
      .lookups("em_x", em_x)
      .per_lookup_and_channel("dy", dy)
      .per_lookup("dy_dem_x", dy_dem_x);
  detail::run_pointwise_grad(space, label, detail::lookups_of(table, em_x), dy.data(),
                             dy_dem_x.data(), params);
}

template <class Space, class Real>
void se_t_tebd_grad_grad(const Space& space, const TableOn<Real, Space>& table,
                         const In<Real, 3, Space>& em_x, const In<Real, 3, Space>& dz_dy_dem_x,
                         const Out<Real, 4, Space>& dz_dy, const LaunchParams& params) {
  const char* label = "dptab::se_t_tebd_grad_grad";
  const detail::Region region(label);
  detail::DescriptorCheck(label, table, Zones::angular)
      .lookups("em_x", em_x)
      .per_lookup("dz_dy_dem_x", dz_dy_dem_x)
      .per_lookup_and_channel("dz_dy", dz_dy);
  detail::run_pointwise_rows<true>(space, label, detail::lookups_of(table, em_x),
                                   dz_dy_dem_x.data(), dz_dy.data(), params);
}

#define DPTAB_INSTANTIATE(Space)                     \
  DPTAB_IN_BOTH_PRECISIONS(se_r_forward, Space)      \
  DPTAB_IN_BOTH_PRECISIONS(se_r_grad, Space)         \
  DPTAB_IN_BOTH_PRECISIONS(se_r_grad_grad, Space)    \
  DPTAB_IN_BOTH_PRECISIONS(se_t_tebd_forward, Space) \
  DPTAB_IN_BOTH_PRECISIONS(se_t_tebd_grad, Space)    \
  DPTAB_IN_BOTH_PRECISIONS(se_t_tebd_grad_grad, Space)
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab
