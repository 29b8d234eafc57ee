#pragma once

#include "potential/descriptors/se_r/plain.hpp"
#include "potential/descriptors/stage.hpp"

namespace dptab::potential::detail {

/// se_r. The columns are a fifth of the mean over the slots of the embedding of R[0].
struct SeR {
  static constexpr Family family = Family::se_r;

  template <class Space, class Real>
  static StagePointer<Space, Real> tabulated(const StageSource& source);

  template <class Space>
  static StagePointer<Space, double> untabulated(const StageSource& source);

  template <class Team>
  using Plain = PlainSeR<Team>;
};

}  // namespace dptab::potential::detail
