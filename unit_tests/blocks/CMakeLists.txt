set(libraries "")
if(TARGET dptab_checked_kernels)
  list(APPEND libraries dptab_checked_kernels)
endif()
dptab_add_test(blocks_tests
  SOURCES arrays.cpp backend.cpp norm_test.cpp
          quantize_test.cpp routing_test.cpp scan_test.cpp softmax_test.cpp
  LIBRARIES ${libraries})
if("CUDA" IN_LIST DPTAB_KOKKOS_BACKENDS)
  target_sources(blocks_tests PRIVATE cuda_chain_test.cpp)
endif()
