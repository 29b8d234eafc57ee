configure_file(${PROJECT_SOURCE_DIR}/cmake/version.hpp.in
               ${PROJECT_BINARY_DIR}/include/dptab/version.hpp)

# Sources that instantiate kernels for each execution space. The tests compile them again for the
# team checker, so a kernel listed here cannot escape it.
set(kernels_of_models blocks/routing.cpp blocks/scan.cpp)
set(other_kernels
  descriptor/pointwise.cpp
  descriptor/se_a_grad.cpp
  descriptor/se_a_sum.cpp
  descriptor/se_t.cpp
  blocks/group_quantize.cpp
  blocks/norm.cpp
  blocks/norm_backward.cpp
  blocks/softmax.cpp
)
set(kernel_sources ${kernels_of_models} ${other_kernels})
list(TRANSFORM kernel_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(DPTAB_KERNEL_SOURCES ${kernel_sources} PARENT_SCOPE)

include(${PROJECT_SOURCE_DIR}/cmake/DptabShippedRules.cmake)
# A device of the same architecture and compute units whose name is unknown takes the first.
dptab_compile_rules(tuning/shipped.cpp.in ${CMAKE_CURRENT_BINARY_DIR}/tuning/shipped.cpp
                    tuning/shipped/h100.json tuning/shipped/h200.json)
set(tuning_sources
  tuning/choice.cpp
  tuning/default_launch.cpp
  tuning/defaults/blocks.cpp
  tuning/defaults/pointwise.cpp
  tuning/defaults/se_a.cpp
  tuning/defaults/se_t.cpp
  tuning/defaults/tiled.cpp
  tuning/operations.cpp
  tuning/rules.cpp
  tuning/sources.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/tuning/shipped.cpp
)
if(TARGET nlohmann_json::nlohmann_json)
  list(APPEND tuning_sources util/json.cpp tuning/rule_file.cpp)
else()
  message(NOTICE "dptab: nlohmann/json was not found, so this build cannot read tuning files.")
  list(APPEND tuning_sources tuning/no_rule_file.cpp)
endif()
# They run once, or once for each new size, so more optimisation would only slow the build.
set_source_files_properties(${tuning_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

# What evaluating a model needs. The LAMMPS plugin and the C library compile no other kernels.
add_library(dptab_base
  core/argument_check.cpp
  core/dependent_launch.cpp
  core/runtime.cpp
  util/host_memory.cpp
  table/basis.cpp
  table/fit.cpp
  table/packing.cpp
  table/piecewise.cpp
  table/reduced.cpp
  table/reduction.cpp
  table/table_data.cpp
  ${tuning_sources}
  ${kernels_of_models}
)
target_include_directories(dptab_base
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(dptab_base PUBLIC cxx_std_17)
target_link_libraries(dptab_base PUBLIC Kokkos::kokkos)
if(DPTAB_GENERIC_GPU)
  target_compile_definitions(dptab_base PUBLIC DPTAB_GENERIC_GPU)
endif()
if(TARGET nlohmann_json::nlohmann_json)
  # Headers only, so that the installed package need not find it.
  target_include_directories(dptab_base SYSTEM PRIVATE
    $<TARGET_PROPERTY:nlohmann_json::nlohmann_json,INTERFACE_INCLUDE_DIRECTORIES>)
endif()

add_library(dptab reference/blocks.cpp reference/descriptors.cpp ${other_kernels})
add_library(dptab::dptab ALIAS dptab)
target_link_libraries(dptab PUBLIC dptab_base)

# Strict ISO mode turns fused multiply-add off, and `omp simd` needs no OpenMP runtime.
set(simd_option -fopenmp-simd)
if("HIP" IN_LIST DPTAB_KOKKOS_BACKENDS)
  # In device code the option makes clang move local variables to the OpenMP runtime's heap.
  set(simd_option "SHELL:-Xarch_host -fopenmp-simd")
endif()
foreach(library IN ITEMS dptab_base dptab)
  target_include_directories(${library} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_options(${library} PRIVATE ${simd_option} -ffp-contract=fast)
  # GCC vectorises a loop that selects between floats only if it need not keep the exception flags.
  target_compile_options(${library} PRIVATE -fno-trapping-math)
  set_target_properties(${library} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  dptab_enable_warnings(${library})
endforeach()
set_target_properties(dptab_base PROPERTIES EXPORT_NAME base)
# The sanitized tests spend much of their time here.
set_source_files_properties(table/basis.cpp table/fit.cpp table/packing.cpp table/reduction.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Debug>:-O1>)
