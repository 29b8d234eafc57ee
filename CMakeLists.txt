cmake_minimum_required(VERSION 3.21)
project(dptab VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Tabulated Deep Potential kernels on Kokkos")

option(DPTAB_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(DPTAB_WARNINGS_AS_ERRORS "Fail on a compiler warning in the library" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)

include(GNUInstallDirs)
include(cmake/DptabKokkos.cmake)
include(cmake/DptabWarnings.cmake)

add_subdirectory(src)

if(DPTAB_BUILD_TESTS)
  enable_testing()
  add_subdirectory(unit_tests)
endif()
