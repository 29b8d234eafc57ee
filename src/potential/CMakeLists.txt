# As in ../CMakeLists.txt, the tests compile these again for the team checker.
set(kernel_sources
  dense/energy_network.cpp
  dense/multiply.cpp
  dense/network.cpp
  dense/tiled_network.cpp
  descriptors/attention/stages.cpp
  descriptors/attention/tiles_f32.cpp
  descriptors/attention/tiles_f64.cpp
  descriptors/se_a/tabulated.cpp
  descriptors/se_a/untabulated.cpp
  descriptors/se_e3_tebd/tabulated.cpp
  descriptors/se_r/untabulated.cpp
  descriptors/se_r/tabulated.cpp
  descriptors/se_e3/tabulated.cpp
  descriptors/own_neighbours.cpp
  descriptors/untabulated.cpp
  descriptors/untabulated_pairs.cpp
  evaluator.cpp
  neighbours/cell_list.cpp
  neighbours/select.cpp
  step/extras.cpp
  step/grouping.cpp
  step/pair_table_pass.cpp
  step/plain_pass.cpp
  step/schedule.cpp
  step/staged_pass.cpp
  step/sums.cpp
  step/system.cpp
  step/tensor_pass.cpp
  step/vacuum_pass.cpp
)
list(TRANSFORM kernel_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(DPTAB_KERNEL_SOURCES ${DPTAB_KERNEL_SOURCES} ${kernel_sources} PARENT_SCOPE)

# These only arrange calls or run once, so more optimisation would only slow the build.
set(light_sources
  ../core/borrowed_threads.cpp
  batch_parts.cpp
  calculator.cpp
  dense/layer.cpp
  dense/thread_product.cpp
  dense/tiled_weights.cpp
  descriptors/attention/weights.cpp
  descriptors/environment.cpp
  tables/type_vectors.cpp
  descriptors_of.cpp
  members.cpp
  mixtures.cpp
  model/model.cpp
  model/shapes.cpp
  model/traits.cpp
  model/validate.cpp
  model/validate_mixtures.cpp
  neighbours/slot_rules.cpp
  pair_table/pair_potential.cpp
  plans_by_types.cpp
  potential.cpp
  refine_tables.cpp
  step/faults.cpp
  step/fitting_input.cpp
  step/frame_layout.cpp
  step/plain_model.cpp
  tables/contents.cpp
  tables/probe.cpp
  tables/shorten_basis.cpp
)
set_source_files_properties(${light_sources} evaluator.cpp step/schedule.cpp step/staged_pass.cpp
                            step/system.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

add_library(dptab_potential
  dense/host_network.cpp
  dense/jet.cpp
  dense/panel_product.cpp
  descriptors/se_a/host_loops.cpp
  descriptors/se_r/host_loops.cpp
  descriptors/tabulated.cpp
  neighbours/lattice.cpp
  tables/choose_basis.cpp
  tables/fit_rows.cpp
  tables/fold.cpp
  tables/inputs.cpp
  tables/nest_basis.cpp
  tables/products.cpp
  tables/sampler.cpp
  tables/tabulate.cpp
  ${light_sources}
  ${kernel_sources}
)
add_library(dptab::potential ALIAS dptab_potential)
target_include_directories(dptab_potential PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(dptab_potential PUBLIC dptab_base)

include(${PROJECT_SOURCE_DIR}/cmake/DptabBlas.cmake)
dptab_link_blas(dptab_potential "dense/multiply.cpp;dense/thread_product.cpp" dense/host_blas.cpp)

if(NOT DPTAB_KOKKOS_BACKENDS MATCHES "OPENMP|THREADS")
  find_package(OpenMP QUIET COMPONENTS CXX)
  if(DPTAB_OPENMP AND OpenMP_CXX_FOUND)
    set_source_files_properties(../core/borrowed_threads.cpp PROPERTIES
                                COMPILE_FLAGS ${OpenMP_CXX_FLAGS} SKIP_PRECOMPILE_HEADERS ON)
    target_link_libraries(dptab_potential PRIVATE ${OpenMP_CXX_LIBRARIES})
    message(STATUS "dptab: this Kokkos has no threads, so models run on dptab's own OpenMP loops")
  else()
    message(NOTICE "dptab: with no threads in Kokkos and no OpenMP, models will use one CPU core.")
  endif()
endif()

# The options that vectorise the kernels' loops.
target_compile_options(dptab_potential PRIVATE $<TARGET_PROPERTY:dptab,COMPILE_OPTIONS> -fno-math-errno)
# Vectors pass only through inlined functions, so how each CPU would pass them does not matter.
target_compile_options(dptab_potential PRIVATE -Wno-psabi)
# Unoptimised and sanitized, building a model's tables takes many seconds.
target_compile_options(dptab_potential PRIVATE $<$<CONFIG:Debug>:-O1>)
set_target_properties(dptab_potential PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME potential)
dptab_enable_warnings(dptab_potential)
