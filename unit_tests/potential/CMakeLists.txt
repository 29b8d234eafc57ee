set(libraries dptab::io)
if(TARGET dptab_checked_kernels)
  list(APPEND libraries dptab_checked_kernels)
endif()
dptab_add_test(potential_tests
  SOURCES harness.cpp samples.cpp deepmd_results_test.cpp
          dense/networks_test.cpp dense/panel_product_test.cpp dense/tiled_network_test.cpp
          descriptors/attention_test.cpp descriptors/kinds_test.cpp descriptors/rules_test.cpp
          descriptors/slices_test.cpp
          descriptors/type_vectors_test.cpp mixtures/mixtures_test.cpp
          model/validate_test.cpp neighbours/neighbours_test.cpp step/device_arrays_test.cpp
          step/batches_test.cpp step/sharing_test.cpp step/vector_widths_test.cpp
          tables/savings_test.cpp tables/stored_tables_test.cpp tables/tables_test.cpp
  LIBRARIES ${libraries})
target_include_directories(potential_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(potential_tests PRIVATE DPTAB_MODEL_CASES="${CMAKE_CURRENT_SOURCE_DIR}/cases")
if("CUDA" IN_LIST DPTAB_KOKKOS_BACKENDS)
  target_sources(potential_tests PRIVATE step/cuda_chain_test.cpp)
endif()
