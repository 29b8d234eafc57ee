#pragma once

#include <dptab/core/kokkos_compat.hpp>

#include "frame.hpp"

namespace dptab::benchmark {

/// CPU rows are for one thread.
#ifdef KOKKOS_ENABLE_SERIAL
using CpuSpace = Kokkos::Serial;
#else
using CpuSpace = Kokkos::DefaultHostExecutionSpace;
#endif

/// Calls `body(space)` with the space that the settings ask for.
template <class Body>
void on_space([[maybe_unused]] const Settings& settings, const Body& body) {
#ifdef DPTAB_HAS_GPU
  if (settings.on_gpu) return body(detail::GpuSpace());
#endif
  body(CpuSpace());
}

}  // namespace dptab::benchmark
