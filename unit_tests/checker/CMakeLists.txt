dptab_add_test(checker_test
  SOURCES collectives_test.cpp memory_test.cpp published_bugs_test.cpp schedule_test.cpp
  LIBRARIES dptab::checker)

# A GPU compiler would build every kernel for the device a second time, to no purpose.
if(Kokkos_DEVICES MATCHES "CUDA|HIP")
  return()
endif()

# The library's kernels, instantiated for the checker's two spaces.
add_library(dptab_checked_kernels STATIC recorder.cpp ${DPTAB_KERNEL_SOURCES})
target_include_directories(dptab_checked_kernels PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(dptab_checked_kernels
  PUBLIC DPTAB_TEST_CHECKER PRIVATE DPTAB_INSTANTIATE_FOR_CHECKER)
target_compile_options(dptab_checked_kernels PRIVATE -O1 -fopenmp-simd)
target_link_libraries(dptab_checked_kernels PUBLIC dptab::checker)
# Nothing calls the recorder, so the linker has to be told to keep it.
target_link_options(dptab_checked_kernels INTERFACE LINKER:-u,dptab_checker_recorder)
dptab_enable_warnings(dptab_checked_kernels)
