#pragma once

// Softmax over the rows of a matrix of double, float, `Half` or `BFloat16`. Rows may be strided,
// and the output may be an input. Calls are ordered on `space` and do not block; see
// docs/blocks.md.

#include <dptab/core/array_ref.hpp>
#include <dptab/core/launch_params.hpp>
#include <dptab/core/narrow_float.hpp>

namespace dptab {

/// out = exp(x) / sum(exp(x)). An entry of -infinity gives 0, also where the whole row is masked.
template <class T, class Space>
void softmax(const Space& space, const In<T, 2, Space>& x, const Out<T, 2, Space>& out,
             const LaunchParams& params = {});

/// dx = y * (dy - sum(y * dy)), where `y` is the result of `softmax`.
template <class T, class Space>
void softmax_backward(const Space& space, const In<T, 2, Space>& y, const In<T, 2, Space>& dy,
                      const Out<T, 2, Space>& dx, const LaunchParams& params = {});

}  // namespace dptab
