find_package(GTest 1.12 REQUIRED)
include(GoogleTest)

add_library(dptab_test_main STATIC support/main.cpp)
target_include_directories(dptab_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(dptab_test_main PUBLIC DPTAB_DATA_DIR="${PROJECT_SOURCE_DIR}/data")
target_link_libraries(dptab_test_main PUBLIC dptab::dptab GTest::gtest GTest::gmock)
# Tests spend their time in the library, and optimising them would double the build.
target_compile_options(dptab_test_main PUBLIC -O0)

# Every case notes the kernels that it ran through the checker; see checker/CMakeLists.txt.
set(checker_records ${PROJECT_BINARY_DIR}/checker_records)
set(checker_record_properties ENVIRONMENT DPTAB_CHECKER_RECORDS=${checker_records}
                              FIXTURES_REQUIRED fresh_records FIXTURES_SETUP full_records)

# dptab_add_test(<name> SOURCES ... [LIBRARIES ...]): each GoogleTest case becomes a ctest test.
function(dptab_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${test_SOURCES})
  target_link_libraries(${name} PRIVATE dptab_test_main ${test_LIBRARIES})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60
                       PROPERTIES ${checker_record_properties})
endfunction()

add_subdirectory(checker)
add_subdirectory(core)
add_subdirectory(descriptor)
add_subdirectory(io)
add_subdirectory(packaging)
if(TARGET dptab_cli)
  add_subdirectory(cli)
endif()
add_subdirectory(blocks)
add_subdirectory(potential)
add_subdirectory(tuning)
if(TARGET dptab_c)
  add_subdirectory(c_api)
endif()
if(TARGET dptab_deepmd_c AND TARGET dptab_cli)
  add_subdirectory(deepmd_c)
endif()
if(TARGET dptabplugin)
  add_subdirectory(lammps)
endif()
