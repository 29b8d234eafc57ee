#include "descriptor/team/se_a_grad.hpp"

#include <dptab/descriptor/se_a.hpp>

#include "core/instantiate.hpp"
#include "descriptor/checks.hpp"
#include "descriptor/host/for_each.hpp"
#include "descriptor/host/se_a.hpp"

namespace dptab {

template <class Space, class Real>
void se_a_grad(const Space& space, const TableOn<Real, Space>& table,
               const SeAInputsOn<Real, Space>& inputs, const In<Real, 3, Space>& dy,
               const SeADerivativesOn<Real, Space>& dy_d,
               [[maybe_unused]] const LaunchParams& params) {
  const char* label = "dptab::se_a_grad";
  const detail::Region region(label);
  detail::DescriptorCheck(label, table, Zones::radial)
      .se_a_inputs(inputs)
      .per_atom("dy", dy)
      .se_a_derivatives(dy_d);
  const auto in = detail::arrays_of(table, inputs);
  const auto results = detail::arrays_of(dy_d);
  const Real* weights = dy.data();
  if constexpr (SpaceTraits<Space>::uses_teams) {
    detail::launch_se_a_grad(space, label, in, table.reduction(), weights, results, params);
  } else {
    detail::for_each_atom(space, label, in,
                          [=](Index atom) { detail::grad_se_a_atom(in, weights, results, atom); });
  }
}

#define DPTAB_INSTANTIATE(Space) DPTAB_IN_BOTH_PRECISIONS(se_a_grad, Space)
DPTAB_FOR_EACH_SPACE(DPTAB_INSTANTIATE)

}  // namespace dptab
