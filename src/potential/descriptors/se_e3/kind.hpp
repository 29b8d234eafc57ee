#pragma once

#include "potential/descriptors/se_e3/plain.hpp"
#include "potential/descriptors/untabulated_pairs.hpp"

namespace dptab::potential::detail {

/// se_e3. With q the product of two slots' angular components, the columns are the sum over pairs
/// of blocks of the mean of q g(q) over their pairs of slots.
struct SeE3 {
  static constexpr Family family = Family::se_e3;

  template <class Space, class Real>
  static StagePointer<Space, Real> tabulated(const StageSource& source);

  template <class Space>
  static StagePointer<Space, double> untabulated(const StageSource& source) {
    return pairs_from_networks<Space>(source);
  }

  template <class Team>
  using Plain = PlainSeE3<Team>;
};

}  // namespace dptab::potential::detail
