#include "descriptor/team/se_a_sum.hpp"

#include <dptab/descriptor/se_a.hpp>

#include "core/instantiate.hpp"
#include "descriptor/checks.hpp"
#include "descriptor/host/for_each.hpp"
#include "descriptor/host/se_a.hpp"

namespace dptab {
namespace detail {

template <bool Tangent, class Space, class Real>
void run_se_a_sum(const Space& space, const char* label, const TableOn<Real, Space>& table,
                  const SeAInputsOn<Real, Space>& inputs,
                  const SeADerivativeArrays<const Real>& direction, Real* out,
                  [[maybe_unused]] const LaunchParams& params) {
  const SeAArrays<Real> in = arrays_of(table, inputs);
  if constexpr (SpaceTraits<Space>::uses_teams) {
    launch_se_a_sum<Tangent>(space, label, in, table.reduction(), direction, out, params);
  } else {
    for_each_atom(space, label, in,
                  [=](Index atom) { sum_se_a_atom<Tangent>(in, direction, out, atom); });
  }
}

}  // namespace detail

template <class Space, class Real>
void se_a_forward(const Space& space, const TableOn<Real, Space>& table,
                  const SeAInputsOn<Real, Space>& inputs, const Out<Real, 3, Space>& out,
                  const LaunchParams& params) {
  const char* label = "dptab::se_a_forward";
  const detail::Region region(label);
  detail::DescriptorCheck(label, table, Zones::radial).se_a_inputs(inputs).per_atom("out", out);
  detail::run_se_a_sum<false, Space, Real>(space, label, table, inputs, {}, out.data(), params);
}

template <class Space, class Real>
void se_a_grad_grad(const Space& space, const TableOn<Real, Space>& table,
                    const SeAInputsOn<Real, Space>& inputs,
                    const SeADerivativesOn<const Real, Space>& dz_dy_d,
                    const Out<Real, 3, Space>& dz_dy, const LaunchParams& params) {
  const char* label = "dptab::se_a_grad_grad";
  const detail::Region region(label);
  detail::DescriptorCheck(label, table, Zones::radial)
      .se_a_inputs(inputs)
      .se_a_derivatives(dz_dy_d)
      .per_atom("dz_dy", dz_dy);
  detail::run_se_a_sum<true>(space, label, table, inputs, detail::arrays_of(dz_dy_d), dz_dy.data(),
                             params);
}

#define DPTAB_INSTANTIATE(Space)                \
  DPTAB_IN_BOTH_PRECISIONS(se_a_forward, Space) \
  DPTAB_IN_BOTH_PRECISIONS(se_a_grad_grad, Space)
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab
