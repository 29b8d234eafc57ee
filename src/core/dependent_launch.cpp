#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <dptab/core/dependent_launch.hpp>
#include <dptab/core/kokkos_compat.hpp>
#include <string_view>

namespace dptab {
namespace {

bool wanted_by_environment() {
  const char* value = std::getenv("DPTAB_DEPENDENT_LAUNCH");  // NOLINT(concurrency-mt-unsafe)
  const std::string_view text = value != nullptr ? value : "";
  if (!text.empty() && text != "0" && text != "1") {
    std::fprintf(stderr, "dptab: warning: DPTAB_DEPENDENT_LAUNCH must be 0 or 1; ignoring '%s'\n",
                 value);
  }
  return text != "0";
}

std::atomic<bool>& wanted() {
  static std::atomic<bool> flag(wanted_by_environment());
  return flag;
}

}  // namespace

bool dependent_launch_supported() {
#ifdef DPTAB_HAS_DEPENDENT_LAUNCH
  // Such a build runs on no older GPU, but it may meet an older driver.
  static const bool supported = [] {
    int driver = 0;
    return cudaDriverGetVersion(&driver) == cudaSuccess && driver >= DPTAB_DEPENDENT_LAUNCH_CUDA;
  }();
  return supported;
#else
  return false;
#endif
}

bool dependent_launch_enabled() {
  return wanted().load(std::memory_order_relaxed) && dependent_launch_supported();
}

void enable_dependent_launch(bool enable) { wanted().store(enable, std::memory_order_relaxed); }

}  // namespace dptab
