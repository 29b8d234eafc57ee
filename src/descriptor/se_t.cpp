#include "descriptor/host/se_t.hpp"

#include <dptab/descriptor/se_t.hpp>

#include "core/instantiate.hpp"
#include "descriptor/checks.hpp"
#include "descriptor/host/for_each.hpp"
#include "descriptor/team/se_t_grad.hpp"
#include "descriptor/team/se_t_sum.hpp"

namespace dptab {
namespace detail {

template <bool Tangent, class Space, class Real>
void run_se_t_sum(const Space& space, const char* label, const Lookups<Real>& in,
                  const SeTDerivativeArrays<const Real>& direction, Real* out,
                  [[maybe_unused]] const LaunchParams& params) {
  if constexpr (SpaceTraits<Space>::uses_teams) {
    launch_se_t_sum<Tangent>(space, label, in, direction, out, params);
  } else {
    for_each_atom(space, label, in,
                  [=](Index atom) { sum_se_t_atom<Tangent>(in, direction, out, atom); });
  }
}

}  // namespace detail

template <class Space, class Real>
void se_t_forward(const Space& space, const TableOn<Real, Space>& table,
                  const In<Real, 3, Space>& em_x, const Out<Real, 2, Space>& out,
                  const LaunchParams& params) {
  const char* label = "dptab::se_t_forward";
  const detail::Region region(label);
  detail::DescriptorCheck(label, table, Zones::angular).lookups("em_x", em_x).per_atom("out", out);
  detail::run_se_t_sum<false>(space, label, detail::lookups_of(table, em_x), {}, out.data(),
                              params);
}

template <class Space, class Real>
void se_t_grad(const Space& space, const TableOn<Real, Space>& table,
               const In<Real, 3, Space>& em_x, const In<Real, 2, Space>& dy,
               const Out<Real, 3, Space>& dy_dem_x, const Out<Real, 3, Space>& dy_dem,
               [[maybe_unused]] const LaunchParams& params) {
  const char* label = "dptab::se_t_grad";
  const detail::Region region(label);
  detail::DescriptorCheck(label, table, Zones::angular)
      .lookups("em_x", em_x)
      .per_atom("dy", dy)
      .per_lookup("dy_dem_x", dy_dem_x)
      .per_lookup("dy_dem", dy_dem);
  const auto in = detail::lookups_of(table, em_x);
  const detail::SeTDerivativeArrays<Real> results{dy_dem_x.data(), dy_dem.data()};
  const Real* weights = dy.data();
  if constexpr (SpaceTraits<Space>::uses_teams) {
    detail::launch_se_t_grad(space, label, in, weights, results, params);
  } else {
    detail::for_each_atom(space, label, in,
                          [=](Index atom) { detail::grad_se_t_atom(in, weights, results, atom); });
  }
}

template <class Space, class Real>
void se_t_grad_grad(const Space& space, const TableOn<Real, Space>& table,
                    const In<Real, 3, Space>& em_x, const In<Real, 3, Space>& dz_dy_dem_x,
                    const In<Real, 3, Space>& dz_dy_dem, const Out<Real, 2, Space>& dz_dy,
                    const LaunchParams& params) {
  const char* label = "dptab::se_t_grad_grad";
  const detail::Region region(label);
  detail::DescriptorCheck(label, table, Zones::angular)
      .lookups("em_x", em_x)
      .per_lookup("dz_dy_dem_x", dz_dy_dem_x)
      .per_lookup("dz_dy_dem", dz_dy_dem)
      .per_atom("dz_dy", dz_dy);
  detail::run_se_t_sum<true>(space, label, detail::lookups_of(table, em_x),
                             {dz_dy_dem_x.data(), dz_dy_dem.data()}, dz_dy.data(), params);
}

#define DPTAB_INSTANTIATE(Space)                \
  DPTAB_IN_BOTH_PRECISIONS(se_t_forward, Space) \
  DPTAB_IN_BOTH_PRECISIONS(se_t_grad, Space)    \
  DPTAB_IN_BOTH_PRECISIONS(se_t_grad_grad, Space)
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab
