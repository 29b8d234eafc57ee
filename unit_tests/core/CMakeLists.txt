dptab_add_test(core_tests SOURCES buffer_test.cpp dependent_launch_test.cpp narrow_float_test.cpp)
target_include_directories(core_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
# It runs inline code billions of times.
set_source_files_properties(narrow_float_test.cpp PROPERTIES COMPILE_OPTIONS -O2)
if("CUDA" IN_LIST DPTAB_KOKKOS_BACKENDS)
  target_sources(core_tests PRIVATE cuda_launch_test.cpp)
endif()
