#pragma once

#include <dptab/core/error.hpp>
#include <dptab/core/kokkos_compat.hpp>
#include <functional>
#include <memory>

namespace dptab::benchmark {

/// A function that replays the launches of `work`, or an empty one if `space` has no graphs.
template <class Space>
std::function<void()> as_graph(const Space& /*space*/, const std::function<void()>& /*work*/) {
  return nullptr;
}

#ifdef KOKKOS_ENABLE_CUDA
inline std::function<void()> as_graph(const Kokkos::Cuda& space,
                                      const std::function<void()>& work) {
  const auto check = [](cudaError_t result) {
    if (result != cudaSuccess) detail::fail("a graph", cudaGetErrorString(result));
  };
  cudaStream_t stream = space.cuda_stream();
  if (stream == nullptr) return nullptr;
  cudaGraph_t recorded = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  work();
  check(cudaStreamEndCapture(stream, &recorded));
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiateWithFlags(&executable, recorded, 0));
  check(cudaGraphDestroy(recorded));
  const std::shared_ptr<CUgraphExec_st> graph(executable, cudaGraphExecDestroy);
  return [=] { check(cudaGraphLaunch(graph.get(), stream)); };
}
#endif

}  // namespace dptab::benchmark
