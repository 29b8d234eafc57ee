#include "scan_peers.hpp"

#include <dptab/core/error.hpp>
#include <numeric>

#include "spaces.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include <cub/device/device_scan.cuh>
#endif

namespace dptab::benchmark {

struct InclusiveSum {
  const float* x;
  float* out;

  KOKKOS_INLINE_FUNCTION void operator()(int i, float& sum, bool writes) const {
    sum += x[i];
    if (writes) out[i] = sum;
  }
};

template <class T>
PeerScan best_known_scan(const Settings& settings, const T* x, T* out, std::int64_t length) {
  constexpr bool exclusive = std::is_integral_v<T>;
  if (!settings.on_gpu) {
    if (exclusive) return [=] { std::exclusive_scan(x, x + length, out, T{}); };
    return [=] { std::inclusive_scan(x, x + length, out); };
  }
#ifdef KOKKOS_ENABLE_CUDA
  const auto cub_scan = [=, stream = Kokkos::Cuda().cuda_stream()](void* state, std::size_t bytes) {
    const auto count = static_cast<int>(length);
    cudaError_t status = cudaSuccess;
    if constexpr (std::is_integral_v<T>) {
      status = cub::DeviceScan::ExclusiveSum(state, bytes, x, out, count, stream);
    } else {
      status = cub::DeviceScan::InclusiveSum(state, bytes, x, out, count, stream);
    }
    if (status != cudaSuccess) detail::fail("CUB", cudaGetErrorString(status));
    return bytes;
  };
  const Kokkos::View<char*, Kokkos::CudaSpace> state("CUB", cub_scan(nullptr, 0));
  return [=] { cub_scan(state.data(), state.size()); };
#else
  return {};
#endif
}

template PeerScan best_known_scan(const Settings&, const float*, float*, std::int64_t);
template PeerScan best_known_scan(const Settings&, const std::int64_t*, std::int64_t*,
                                  std::int64_t);

PeerScan kokkos_scan(const Settings& settings, const float* x, float* out, std::int64_t length) {
  PeerScan scan;
  on_space(settings, [&](const auto& space) {
    const Kokkos::RangePolicy<std::decay_t<decltype(space)>> policy(space, 0, length);
    scan = [=] { Kokkos::parallel_scan("peer", policy, InclusiveSum{x, out}); };
  });
  return scan;
}

}  // namespace dptab::benchmark
