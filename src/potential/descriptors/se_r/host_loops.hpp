#pragma once

// se_r on a CPU, for the centres from `begin` up to `end` on the calling thread.

#include "potential/descriptors/channel_sums.hpp"

namespace dptab::potential::detail {

template <class Real>
void se_r_forward_on_host(const ChannelSums<Real>& arrays, Index begin, Index end);

template <class Real>
void se_r_backward_on_host(const ChannelSums<Real>& arrays, bool add, Index begin, Index end);

}  // namespace dptab::potential::detail
