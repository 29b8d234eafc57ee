#pragma once

// se_e2_a and se_atten_v2 on a CPU, for the centres from `begin` up to `end` on the calling thread.

#include "potential/descriptors/se_a/arrays.hpp"

namespace dptab::potential::detail {

/// The functions of one part that a centre's slots have. The moments of the others are zero, and so
/// are their columns.
struct Reach {
  int functions;
  int first_zero_column;
  int end_column;
};

/// `reached` is (centres, parts).
template <class Real>
void se_a_forward_on_host(const SeAArrays<Real>& arrays, Reach* reached, Index begin, Index end);

template <class Real>
void se_a_backward_on_host(const SeAArrays<Real>& arrays, const Reach* reached, bool add,
                           Index begin, Index end);

}  // namespace dptab::potential::detail
