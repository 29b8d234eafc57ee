# The rules of the coverage test, and the recorder that feeds it.
add_library(dptab_checker_records STATIC coverage.cpp recorder.cpp)
target_include_directories(dptab_checker_records PRIVATE ${PROJECT_SOURCE_DIR}/src ..)
target_compile_options(dptab_checker_records PRIVATE -O1)
target_link_libraries(dptab_checker_records PUBLIC dptab::checker)
# Nothing calls the recorder, so the linker has to be told to keep it.
target_link_options(dptab_checker_records INTERFACE LINKER:-u,dptab_checker_recorder)

dptab_add_test(checker_test
  SOURCES collectives_test.cpp coverage_test.cpp memory_test.cpp overlap_test.cpp
          published_bugs_test.cpp schedule_test.cpp
  LIBRARIES dptab_checker_records)

# A GPU compiler would build every kernel for the device a second time, to no purpose.
if(DPTAB_KOKKOS_BACKENDS MATCHES "CUDA|HIP")
  return()
elseif(NOT DPTAB_CHECK_KERNELS)
  message(NOTICE "dptab: DPTAB_CHECK_KERNELS is off, so no test runs the GPU kernels.")
  return()
endif()

# The library's kernels, instantiated for the checker's two spaces.
add_library(dptab_checked_kernels STATIC ${DPTAB_KERNEL_SOURCES})
target_include_directories(dptab_checked_kernels PRIVATE ${PROJECT_SOURCE_DIR}/src ..)
target_compile_definitions(dptab_checked_kernels
  PUBLIC DPTAB_TEST_CHECKER PRIVATE DPTAB_INSTANTIATE_FOR_CHECKER)
# Under the sanitizers, optimising them takes longer than it saves.
target_compile_options(dptab_checked_kernels PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1> -fopenmp-simd)
target_link_libraries(dptab_checked_kernels PUBLIC dptab_checker_records dptab::potential)
dptab_enable_warnings(dptab_checked_kernels)

# It takes the objects, not the archive, so that it also holds the kernels that no test links.
add_executable(checker_coverage coverage_main.cpp $<TARGET_OBJECTS:dptab_checked_kernels>)
target_include_directories(checker_coverage PRIVATE ${PROJECT_SOURCE_DIR}/src ..)
target_compile_options(checker_coverage PRIVATE -O0)
target_link_libraries(checker_coverage PRIVATE dptab_checker_records dptab::potential)

# Every GoogleTest case requires `fresh_records` and sets up `full_records`. Selecting a case
# therefore leaves the last test out, and selecting the last test runs every case first.
add_test(NAME clear_checker_records COMMAND ${CMAKE_COMMAND} -E rm -rf ${checker_records})
add_test(NAME every_team_kernel_was_checked
         COMMAND checker_coverage ${checker_records} ${PROJECT_SOURCE_DIR} ${DPTAB_KERNEL_SOURCES})
set_tests_properties(clear_checker_records PROPERTIES FIXTURES_SETUP fresh_records)
set_tests_properties(every_team_kernel_was_checked PROPERTIES FIXTURES_REQUIRED full_records)
