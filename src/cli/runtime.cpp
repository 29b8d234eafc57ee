#include <cctype>
#include <dptab/potential/calculator.hpp>
#include <dptab/tuning/detail/launch_as_chosen.hpp>

#include "cli/console.hpp"
#include "cli/on_space.hpp"

namespace dptab::cli {
namespace {

/// Why Kokkos could not start; it would abort rather than throw.
std::string device_fault() {
  [[maybe_unused]] int count = 0;
  std::string fault;
#if defined(KOKKOS_ENABLE_CUDA)
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess || count == 0) {
    fault = detail::concat("no usable CUDA device: ", cudaGetErrorString(status));
  }
#elif defined(KOKKOS_ENABLE_HIP)
  const hipError_t status = hipGetDeviceCount(&count);
  if (status != hipSuccess || count == 0) {
    fault = detail::concat("no usable HIP device: ", hipGetErrorString(status));
  }
#endif
  return fault;
}

template <class Space>
std::string describe(const Space& space) {
  return counted(space.concurrency(), "thread");
}

#ifdef DPTAB_HAS_GPU
std::string describe(const detail::GpuSpace& space) {
  return detail::concat(detail::device_name(space), ", ", detail::compute_units(space),
                        " compute units");
}
#endif

}  // namespace

std::string option_name(const char* kokkos_name) {
  std::string name = kokkos_name;
  for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
  return name;
}

std::vector<std::string> built_spaces() { return potential::Calculator::spaces(); }

std::string kokkos_version() {
  return detail::concat(KOKKOS_VERSION / 10000, ".", KOKKOS_VERSION / 100 % 100, ".",
                        KOKKOS_VERSION % 100);
}

void start_kokkos() {
  if (Kokkos::is_initialized()) return;
  if (const std::string fault = device_fault(); !fault.empty()) {
    throw Error(fault +
                "; Kokkos starts all of its back ends together, so use a CPU build, or --reference "
                "for cases");
  }
  // Kokkos' advice on binding threads would otherwise precede every message.
  std::string program = "dptab";
  std::string quiet = "--kokkos-disable-warnings";
  std::array<char*, 3> arguments{program.data(), quiet.data(), nullptr};
  int count = 2;
  Kokkos::initialize(count, arguments.data());
}

void stop_kokkos() {
  if (Kokkos::is_initialized()) Kokkos::finalize();
}

std::string describe_space(const std::string& name) {
  if (const std::string fault = device_fault(); !fault.empty())
    return "unavailable (" + fault + ")";
  std::string text;
  on_space(name, [&](const auto& space) { text = describe(space); });
  return text;
}

std::optional<detail::Device> gpu_device() {
#ifdef DPTAB_HAS_GPU
  if (device_fault().empty()) {
    start_kokkos();
    return detail::device_of(detail::GpuSpace());
  }
#endif
  return std::nullopt;
}

std::unique_ptr<sweep::Bench> gpu_bench() {
#ifdef DPTAB_HAS_GPU
  if (const std::string fault = device_fault(); !fault.empty()) throw Error(fault);
  start_kokkos();
  return sweep::bench_on(detail::GpuSpace());
#else
  throw Error(
      "there is nothing to tune: only GPU kernels have launch parameters, and this build has no "
      "GPU back end");
#endif
}

}  // namespace dptab::cli
