#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <cstdlib>

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  // Listing the tests needs no device, so a machine without one can still build them.
  if (GTEST_FLAG_GET(list_tests)) return RUN_ALL_TESTS();
  // Tests are of the shipped rules, and not of what the user has tuned.
  setenv("XDG_CACHE_HOME", "/nonexistent", 1);
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return RUN_ALL_TESTS();
}
