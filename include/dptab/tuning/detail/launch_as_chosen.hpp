#pragma once

// How a kernel's launch gets its parameters.

#include <dptab/core/launch.hpp>
#include <dptab/tuning/detail/choice.hpp>

namespace dptab::detail {

/// For the checker's spaces, which differ only in their compute units.
template <class Space>
int device_number(const Space& space) {
  return SpaceTraits<Space>::compute_units(space);
}
template <class Space>
Device device_of(const Space& space) {
  using Traits = SpaceTraits<Space>;
  return {"", Space::name(), Traits::compute_units(space), Traits::wave_size, false};
}

#if defined(KOKKOS_ENABLE_CUDA)
inline int device_number(const GpuSpace& space) { return space.cuda_device(); }
inline Device device_of(const GpuSpace& space) {
  const cudaDeviceProp& properties = space.cuda_device_prop();
  return {device_name(space), concat("sm_", properties.major, properties.minor),
          compute_units(space), gpu_wave_size, gpu_has_matrix_unit};
}
#elif defined(KOKKOS_ENABLE_HIP)
inline int device_number(const GpuSpace& space) { return space.hip_device(); }
inline Device device_of(const GpuSpace& space) {
  // Such as gfx90a:sramecc+:xnack-, whose features are settings and not hardware.
  const std::string target = space.hip_device_prop().gcnArchName;
  return {device_name(space), target.substr(0, target.find(':')), compute_units(space),
          gpu_wave_size, gpu_has_matrix_unit};
}
#endif

template <class Space>
const Tuning& tuning_of(const Space& space) {
  thread_local int number = -1;
  thread_local const Tuning* tuning = nullptr;
  if (const int current = device_number(space); current != number) {
    tuning = &tuning_for(device_of(space));
    number = current;
  }
  return *tuning;
}

/// Calls `launch_with(params)`, which must launch nothing if it is refused.
template <class Space, class Launch>
void launch_as_chosen(const Space& space, const char* label, const Problem& problem,
                      const LaunchParams& wanted, const Launch& launch_with) {
  const Tuning& tuning = tuning_of(space);
  for (Choice choice = choose_launch(tuning, label, problem, wanted);;) {
    try {
      return launch_with(choice.params);
    } catch (const LaunchRefused& refusal) {
      if (!choice.from_rule) throw;
      choice = {abandon_rule(tuning, problem, refusal), false};
    }
  }
}

}  // namespace dptab::detail
