cmake_minimum_required(VERSION 3.21)
project(dptab VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Tabulated Deep Potential kernels on Kokkos")

include(CMakeDependentOption)
option(DPTAB_BUILD_IO "Build dptab::io, which needs HDF5" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(DPTAB_BUILD_CLI "Build the dptab program, which needs CLI11"
                       ${PROJECT_IS_TOP_LEVEL} DPTAB_BUILD_IO OFF)
cmake_dependent_option(DPTAB_BUILD_BENCHMARKS "Build dptab_benchmark" ${PROJECT_IS_TOP_LEVEL}
                       DPTAB_BUILD_CLI OFF)
cmake_dependent_option(DPTAB_BUILD_EXAMPLES "Build the examples"
                       ${PROJECT_IS_TOP_LEVEL} DPTAB_BUILD_IO OFF)
cmake_dependent_option(DPTAB_BUILD_TESTS "Build the tests, which need GoogleTest"
                       ${PROJECT_IS_TOP_LEVEL} DPTAB_BUILD_IO OFF)
cmake_dependent_option(DPTAB_BUILD_C_API "Build dptab::c, which the Python package uses too"
                       ${PROJECT_IS_TOP_LEVEL} DPTAB_BUILD_IO OFF)
cmake_dependent_option(DPTAB_BUILD_LAMMPS "Build the LAMMPS plugin" OFF DPTAB_BUILD_IO OFF)
option(DPTAB_BUILD_CHECKER "Build dptab::checker, which needs Boost.Context" ${DPTAB_BUILD_TESTS})
option(DPTAB_INSTALL "Generate the install rules" ${PROJECT_IS_TOP_LEVEL})
option(DPTAB_WARNINGS_AS_ERRORS "Fail on a compiler warning in the library" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)

include(GNUInstallDirs)
include(cmake/DptabKokkos.cmake)
include(cmake/DptabWarnings.cmake)

dptab_find_kokkos()
if(NOT TARGET Kokkos::kokkos)
  message(FATAL_ERROR "dptab: Kokkos was not found. Set Kokkos_ROOT to an installed one, or run "
                      "./quickstart on Debian. See docs/install.md.")
endif()
dptab_find_kokkos_kernels()
dptab_report_kokkos()
if(TARGET dptab::kokkos_kernels)
  set(DPTAB_HAS_KOKKOS_KERNELS ON)
endif()

add_subdirectory(src)
add_subdirectory(src/potential)

if(DPTAB_BUILD_CHECKER OR DPTAB_BUILD_TESTS)
  add_subdirectory(src/checker)
endif()
if(DPTAB_BUILD_IO)
  include(cmake/DptabHdf5.cmake)
  if(NOT TARGET dptab::hdf5)
    message(FATAL_ERROR "dptab: HDF5 1.10.3 or later was not found. Install it (Debian: libhdf5-dev), "
                        "set HDF5_ROOT, or build the kernels alone with -DDPTAB_BUILD_IO=OFF.")
  endif()
  add_subdirectory(src/io)
endif()
if(DPTAB_BUILD_CLI)
  add_subdirectory(src/cli)
endif()
if(DPTAB_BUILD_C_API OR DPTAB_BUILD_LAMMPS)
  add_subdirectory(src/c_api)
endif()
if(DPTAB_BUILD_LAMMPS)
  add_subdirectory(src/lammps)
endif()
if(DPTAB_INSTALL)
  include(cmake/DptabInstall.cmake)
endif()

if(DPTAB_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()

if(DPTAB_BUILD_TESTS)
  enable_testing()
  add_subdirectory(data)
  add_subdirectory(unit_tests)
endif()
if(DPTAB_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
