#include "potential/dense/thread_product.hpp"

#include <type_traits>

#include "potential/dense/host_blas.hpp"

namespace dptab::potential::detail {
namespace {

template <class Real>
bool try_blas([[maybe_unused]] const Product<Real>& product) {
  if constexpr (has_host_blas) host_gemm(product);
  return has_host_blas;
}

}  // namespace

bool multiply_by_blas(const Product<double>& product) { return try_blas(product); }
bool multiply_by_blas(const Product<float>& product) { return try_blas(product); }

void with_one_blas_thread(const std::function<void()>& body) {
  [[maybe_unused]] const std::conditional_t<has_host_blas, OneBlasThread, int> one_thread{};
  body();
}

}  // namespace dptab::potential::detail
