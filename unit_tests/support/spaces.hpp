#pragma once

#include <dptab/core/launch.hpp>
#include <string>

#ifdef DPTAB_TEST_CHECKER
#include <dptab/checker/space.hpp>
#endif

namespace dptab::test {

/// Calls `body(name, make)` for each execution space of this build, the checker's included. Only
/// `make()`, which gives an instance, needs an initialised Kokkos.
template <class Body>
void for_each_space_maker(const Body& body) {
#ifdef KOKKOS_ENABLE_SERIAL
  body(std::string("serial"), [] { return Kokkos::Serial(); });
#endif
#if defined(KOKKOS_ENABLE_OPENMP)
  body(std::string("openmp"), [] { return Kokkos::OpenMP(); });
#elif defined(KOKKOS_ENABLE_THREADS)
  body(std::string("threads"), [] { return Kokkos::Threads(); });
#endif
#ifdef DPTAB_HAS_GPU
  body(std::string("gpu"), [] { return detail::GpuSpace(); });
#endif
#ifdef DPTAB_TEST_CHECKER
  // Races through raw pointers show only in the results, and least of all in forward order.
  body(std::string("checker32"), [] { return checker::Space<32>({checker::Order::random}); });
  body(std::string("checker64"), [] { return checker::Space<64>({checker::Order::reverse}); });
#endif
}

/// Calls `body(name, instance)` for each.
template <class Body>
void for_each_space(const Body& body) {
  for_each_space_maker([&](const std::string& name, const auto& make) { body(name, make()); });
}

}  // namespace dptab::test
