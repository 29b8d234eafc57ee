#pragma once

#include "potential/descriptors/se_a/plain.hpp"
#include "potential/descriptors/stage.hpp"

namespace dptab::potential::detail {

/// se_e2_a, and the kinds with type vectors and an axis but no attention layers. With g the
/// embedding of a slot, the moments are B[c, m] = mean of R[c] g[m] over the slots, and the columns
/// D[m, a] = B[:, m] · B[:, a] for the first `axis_neuron` channels a.
struct SeA {
  static constexpr Family family = Family::se_a;

  template <class Space, class Real>
  static StagePointer<Space, Real> tabulated(const StageSource& source);

  template <class Space>
  static StagePointer<Space, double> untabulated(const StageSource& source);

  template <class Team>
  using Plain = PlainSeA<Team>;
};

}  // namespace dptab::potential::detail
