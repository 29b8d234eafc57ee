#pragma once

#include "potential/descriptors/se_e3_tebd/plain.hpp"
#include "potential/descriptors/untabulated_pairs.hpp"

namespace dptab::potential::detail {

/// se_e3_tebd. With q the product of two slots' angular components, the columns are the mean of q g
/// over all ordered pairs. The embedding g takes q and the two type vectors, or it takes q alone
/// and is scaled by 1 + gate * gate * strip.
struct SeE3Tebd {
  static constexpr Family family = Family::se_e3_tebd;

  template <class Space, class Real>
  static StagePointer<Space, Real> tabulated(const StageSource& source);

  template <class Space>
  static StagePointer<Space, double> untabulated(const StageSource& source) {
    return pairs_from_networks<Space>(source);
  }

  template <class Team>
  using Plain = PlainSeE3Tebd<Team>;
};

}  // namespace dptab::potential::detail
