cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)
set(CMAKE_CXX_EXTENSIONS OFF)

if(WAY STREQUAL "subdirectory")
  add_subdirectory(${ORIGIN} dptab)
elseif(WAY STREQUAL "fetched")
  include(FetchContent)
  FetchContent_Declare(dptab GIT_REPOSITORY ${ORIGIN} GIT_TAG main)
  FetchContent_MakeAvailable(dptab)
else()
  find_package(dptab 0.1 REQUIRED)
endif()

add_executable(use_kernels use_kernels.cpp)
target_link_libraries(use_kernels PRIVATE dptab::dptab)

if(WITH_COMPONENTS)
  find_package(dptab REQUIRED COMPONENTS io checker)
  add_executable(use_components use_components.cpp)
  target_link_libraries(use_components PRIVATE dptab::io dptab::checker)
endif()

# Only to keep this test short: of the library, compile what the program calls.
if(TARGET dptab)
  get_target_property(sources dptab SOURCES)
  list(FILTER sources INCLUDE REGEX "(^|/)(core|table|tuning)/[^/]*$|(^|/)descriptor/pointwise[^/]*$")
  set_target_properties(dptab PROPERTIES SOURCES "${sources}")
endif()
