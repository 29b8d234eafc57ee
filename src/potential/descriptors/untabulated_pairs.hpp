#pragma once

#include "potential/descriptors/stage.hpp"

namespace dptab::potential::detail {

/// The stage without tables of a descriptor that embeds pairs of slots: its columns are the sum,
/// over pairs of blocks, of the mean of q g(q), with q the product of two slots' angular
/// components.
template <class Space>
StagePointer<Space, double> pairs_from_networks(const StageSource& source);

}  // namespace dptab::potential::detail
