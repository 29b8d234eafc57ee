set(libraries dptab::io)
if(TARGET dptab_checked_kernels)
  list(APPEND libraries dptab_checked_kernels)
endif()
dptab_add_test(potential_tests
  SOURCES buffer_test.cpp device_arrays_test.cpp harness.cpp models_test.cpp neighbours_test.cpp
          samples.cpp stored_test.cpp
  LIBRARIES ${libraries})
target_include_directories(potential_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(potential_tests PRIVATE DPTAB_MODEL_CASES="${CMAKE_CURRENT_SOURCE_DIR}/cases")
if("CUDA" IN_LIST DPTAB_KOKKOS_BACKENDS)
  target_sources(potential_tests PRIVATE cuda_chain_test.cpp)
endif()
