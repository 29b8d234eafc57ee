#pragma once

// Small matrix products that a CPU thread does by itself, within a kernel.

#include <functional>

#include "potential/dense/product.hpp"

namespace dptab::potential::detail {

/// Returns false, and does nothing, in a build without a BLAS.
bool multiply_by_blas(const Product<double>& product);
bool multiply_by_blas(const Product<float>& product);

/// Calls `body`, whose threads may then call the BLAS without its starting threads of its own.
void with_one_blas_thread(const std::function<void()>& body);

}  // namespace dptab::potential::detail
