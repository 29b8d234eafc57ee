#pragma once

// A small step is a few dozen kernels of a few microseconds, which take longer to launch than to
// run. A GPU can replay them as one graph.

#include <array>
#include <dptab/core/error.hpp>
#include <dptab/core/kokkos_compat.hpp>
#include <optional>

namespace dptab::potential::detail {

/// The caller's arrays: all that tells one step from another between two calls of `prepare`.
using StepKey = std::array<const void*, 8>;

template <class Space>
class Replay {
 public:
  /// Runs `step()`, or what it launched when it was last called with `key`.
  template <class Step>
  void run(const Space& /*space*/, const StepKey& /*key*/, const Step& step) {
    step();
  }
  /// The next step differs from those before, whatever its key.
  void forget() {}
};

#ifdef KOKKOS_ENABLE_CUDA
template <>
class Replay<Kokkos::Cuda> {
 public:
  Replay() = default;
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  ~Replay() { discard(); }

  template <class Step>
  void run(const Kokkos::Cuda& space, const StepKey& key, const Step& step) {
    cudaStream_t stream = space.cuda_stream();
    if (!may_capture(stream)) return step();
    // A step is captured the second time that it comes: the first may be the only one, and lets the
    // BLAS set itself up.
    if (key != key_) {
      key_ = key;
      captured_ = false;
      return step();
    }
    if (!captured_) captured_ = capture(stream, step);
    if (!captured_) return step();
    const cudaError_t result = cudaGraphLaunch(graph_, stream);
    if (result != cudaSuccess)
      dptab::detail::fail("dptab::potential::compute", cudaGetErrorString(result));
  }

  void forget() { key_.reset(); }

 private:
  /// A caller's own capture takes the plain launches, and so does a profiling tool, which fences.
  bool may_capture(cudaStream_t stream) const {
    if (refused_ || stream == nullptr || stream == cudaStreamLegacy) return false;
    if (Kokkos::Profiling::profileLibraryLoaded()) return false;
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusActive;
    return cudaStreamIsCapturing(stream, &status) == cudaSuccess &&
           status == cudaStreamCaptureStatusNone;
  }

  /// Nothing has run afterwards, whatever the result.
  template <class Step>
  bool capture(cudaStream_t stream, const Step& step) {
    refused_ = cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal) != cudaSuccess;
    if (!refused_) {
      try {
        step();
      } catch (const std::exception&) {
        // The plain launches will throw again unless the capture was the cause.
        refused_ = true;
      }
      cudaGraph_t recorded = nullptr;
      refused_ =
          cudaStreamEndCapture(stream, &recorded) != cudaSuccess || refused_ || !adopt(recorded);
      if (recorded != nullptr) cudaGraphDestroy(recorded);
    }
    if (refused_) cudaGetLastError();
    return !refused_;
  }

  bool adopt(cudaGraph_t recorded) {
#if CUDART_VERSION >= 12000
    cudaGraphExecUpdateResultInfo info;
    if (graph_ != nullptr && cudaGraphExecUpdate(graph_, recorded, &info) == cudaSuccess)
      return true;
    if (graph_ != nullptr) cudaGetLastError();
#endif
    discard();
    return cudaGraphInstantiateWithFlags(&graph_, recorded, 0) == cudaSuccess;
  }

  void discard() {
    if (graph_ != nullptr) cudaGraphExecDestroy(graph_);
    graph_ = nullptr;
  }

  std::optional<StepKey> key_;
  cudaGraphExec_t graph_ = nullptr;
  bool captured_ = false;
  bool refused_ = false;
};
#endif

}  // namespace dptab::potential::detail
