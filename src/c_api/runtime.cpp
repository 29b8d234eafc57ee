#include "c_api/runtime.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <cstdlib>
#include <dptab/core/error.hpp>

namespace dptab::runtime {
namespace {

/// 0 in a build for CPUs.
int count_gpus() {
  int count = 0;
#if defined(KOKKOS_ENABLE_CUDA)
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess || count == 0) {
    throw Error(detail::concat("this build needs a CUDA device: ", cudaGetErrorString(status)));
  }
#elif defined(KOKKOS_ENABLE_HIP)
  const hipError_t status = hipGetDeviceCount(&count);
  if (status != hipSuccess || count == 0) {
    throw Error(detail::concat("this build needs a HIP device: ", hipGetErrorString(status)));
  }
#endif
  return count;
}

bool user_chose_gpu() {
  return std::getenv("KOKKOS_DEVICE_ID") != nullptr ||
         std::getenv("KOKKOS_VISIBLE_DEVICES") != nullptr;
}

void initialize(int gpu, int threads) {
#if KOKKOS_VERSION >= 30700
  if (Kokkos::is_finalized()) throw Error("Kokkos has been finalised and cannot start again");
  Kokkos::InitializationSettings settings;
  settings.set_disable_warnings(true);
  if (gpu >= 0) settings.set_device_id(gpu);
  if (threads > 0) settings.set_num_threads(threads);
#else
  Kokkos::InitArguments settings;
  settings.disable_warnings = true;
  if (gpu >= 0) settings.device_id = gpu;
  if (threads > 0) settings.num_threads = threads;
#endif
  Kokkos::initialize(settings);
}

/// The process that started Kokkos; neither a host's Kokkos nor a forked copy is ours to end.
pid_t starter = 0;

/// Kokkos and its libraries create static objects on first use, and need them in order to end, so
/// a handler of `atexit` would come too late. `exit` destroys its thread's objects before those.
struct EndOfMainThread {
  ~EndOfMainThread() {
    if (starter == getpid() && Kokkos::is_initialized()) Kokkos::finalize();
  }
};

}  // namespace

void start(int node_rank, int threads) {
  if (running()) return;
  const int gpus = count_gpus();
  initialize(gpus > 0 && node_rank >= 0 && !user_chose_gpu() ? node_rank % gpus : -1, threads);
  starter = getpid();
}

bool running() {
  thread_local const bool is_main_thread = syscall(SYS_gettid) == getpid();
  if (is_main_thread) {
    thread_local const EndOfMainThread end;
  }
  return Kokkos::is_initialized();
}

}  // namespace dptab::runtime
