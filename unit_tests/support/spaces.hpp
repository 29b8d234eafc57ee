#pragma once

#include <dptab/core/launch.hpp>
#include <string>

#ifdef DPTAB_TEST_CHECKER
#include <dptab/checker/space.hpp>
#endif

namespace dptab::test {

/// Calls `body(name, instance)` for each execution space of this build, the checker's included.
template <class Body>
void for_each_space(const Body& body) {
#ifdef KOKKOS_ENABLE_SERIAL
  body(std::string("serial"), Kokkos::Serial());
#endif
#if defined(KOKKOS_ENABLE_OPENMP)
  body(std::string("openmp"), Kokkos::OpenMP());
#elif defined(KOKKOS_ENABLE_THREADS)
  body(std::string("threads"), Kokkos::Threads());
#endif
#ifdef DPTAB_HAS_GPU
  body(std::string("gpu"), detail::GpuSpace());
#endif
#ifdef DPTAB_TEST_CHECKER
  // Races through raw pointers show only in the results, and least of all in forward order.
  body(std::string("checker32"), checker::Space<32>({checker::Order::random}));
  body(std::string("checker64"), checker::Space<64>({checker::Order::reverse}));
#endif
}

}  // namespace dptab::test
