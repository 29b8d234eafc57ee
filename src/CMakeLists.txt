configure_file(${PROJECT_SOURCE_DIR}/cmake/version.hpp.in
               ${PROJECT_BINARY_DIR}/include/dptab/version.hpp)

# Sources that instantiate kernels for each execution space. The tests compile them again for the
# team checker, so a kernel listed here cannot escape it.
set(kernel_sources
  descriptor/pointwise.cpp
  descriptor/se_a_grad.cpp
  descriptor/se_a_sum.cpp
  descriptor/se_t.cpp
  blocks/group_quantize.cpp
  blocks/norm.cpp
  blocks/norm_backward.cpp
  blocks/routing.cpp
  blocks/scan.cpp
  blocks/softmax.cpp
)
list(TRANSFORM kernel_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(DPTAB_KERNEL_SOURCES ${kernel_sources} PARENT_SCOPE)

add_library(dptab
  blocks/launch_choice.cpp
  core/argument_check.cpp
  core/dependent_launch.cpp
  descriptor/launch_choice.cpp
  reference/blocks.cpp
  reference/descriptors.cpp
  table/basis.cpp
  table/choose_grid.cpp
  table/fit.cpp
  table/packing.cpp
  table/piecewise.cpp
  table/reduced.cpp
  table/table_data.cpp
  ${kernel_sources}
)
add_library(dptab::dptab ALIAS dptab)
target_include_directories(dptab
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(dptab PUBLIC cxx_std_17)
target_link_libraries(dptab PUBLIC Kokkos::kokkos)
# Strict ISO mode turns fused multiply-add off, and `omp simd` needs no OpenMP runtime.
set(simd_option -fopenmp-simd)
if("HIP" IN_LIST DPTAB_KOKKOS_BACKENDS)
  # In device code the option makes clang move local variables to the OpenMP runtime's heap.
  set(simd_option "SHELL:-Xarch_host -fopenmp-simd")
endif()
target_compile_options(dptab PRIVATE ${simd_option} -ffp-contract=fast)
# GCC vectorises a loop that selects between floats only if it need not keep the exception flags.
target_compile_options(dptab PRIVATE -fno-trapping-math)
# The sanitized tests spend much of their time here.
set_source_files_properties(table/basis.cpp table/packing.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Debug>:-O1>)
set_target_properties(dptab PROPERTIES POSITION_INDEPENDENT_CODE ON)
dptab_enable_warnings(dptab)
