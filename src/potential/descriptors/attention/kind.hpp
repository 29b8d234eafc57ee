#pragma once

#include "potential/descriptors/attention/plain.hpp"
#include "potential/descriptors/stage.hpp"

namespace dptab::potential::detail {

/// se_atten and se_atten_v2 with attention layers, which update the embeddings of an atom's slots
/// from each other. The columns then follow as for se_e2_a.
struct SeAtten {
  static constexpr Family family = Family::attention;

  template <class Space, class Real>
  static StagePointer<Space, Real> tabulated(const StageSource& source);

  template <class Space>
  static StagePointer<Space, double> untabulated(const StageSource& source);

  template <class Team>
  using Plain = PlainSeAtten<Team>;
};

}  // namespace dptab::potential::detail
