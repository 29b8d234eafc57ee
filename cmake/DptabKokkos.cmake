# Finds Kokkos. Every difference between its releases' CMake packages lives here.

if(NOT TARGET Kokkos::kokkos)
  find_package(Kokkos REQUIRED)
endif()

# Trilinos' packaging of Kokkos 3.4 gives its target an include directory that does not exist.
if(Kokkos_INCLUDE_DIRS MATCHES "trilinos")
  set_target_properties(Kokkos::kokkos PROPERTIES
                        INTERFACE_INCLUDE_DIRECTORIES "${Kokkos_INCLUDE_DIRS}")
endif()
