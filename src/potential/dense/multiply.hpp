#pragma once

#include "core/buffer.hpp"
#include "potential/dense/product.hpp"
#include "potential/model/from_core.hpp"

namespace dptab::potential::detail {

/// Matrix products: by the vendor's BLAS where the build has one, and otherwise by a plain kernel.
/// Products that may run side by side need a multiplier each: cuBLAS promises the same bits on
/// every run only if each stream has its own workspace.
template <class Space>
class Multiplier {
 public:
  explicit Multiplier(const Space& space);

  /// Ordered on `space`; they do not block.
  void operator()(const Space& space, const Product<double>& product) const;
  void operator()(const Space& space, const Product<float>& product) const;

 private:
  Buffer<char, Space> workspace_{"dptab::multiply::blas_workspace"};
};

}  // namespace dptab::potential::detail
