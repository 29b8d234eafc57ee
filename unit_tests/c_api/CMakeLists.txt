# Not dptab_add_test: its main starts Kokkos, which this library must do by itself.
add_executable(c_api_test batch_test.cpp c_api_test.cpp)
target_compile_definitions(c_api_test PRIVATE DPTAB_DATA_DIR="${PROJECT_SOURCE_DIR}/data")
target_link_libraries(c_api_test PRIVATE dptab::c GTest::gtest_main)
target_compile_features(c_api_test PRIVATE cxx_std_17)
target_compile_options(c_api_test PRIVATE -O0)
add_test(NAME c_api COMMAND c_api_test)

# A sanitizer brings its own allocator, and forbids deep binding.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_executable(crowded_host crowded_host.cpp)
  target_compile_definitions(crowded_host PRIVATE DPTAB_DATA_DIR="${PROJECT_SOURCE_DIR}/data")
  target_link_libraries(crowded_host PRIVATE dptab::c ${CMAKE_DL_LIBS})
  target_compile_features(crowded_host PRIVATE cxx_std_17)
  target_compile_options(crowded_host PRIVATE -O0)
  set_target_properties(crowded_host PROPERTIES ENABLE_EXPORTS ON)
  add_test(NAME c_api.crowded_host COMMAND crowded_host)
endif()
