add_subdirectory(pb)

# These tests run the command line, with the helpers of its tests.
if(TARGET dptab_cli)
  foreach(file IN ITEMS test_files test_results dp/test_dp mixtures/test_mixtures torch/test_torch)
    string(REGEX REPLACE ".*test_" "io.models." name ${file})
    add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/unit_tests/cli/run
                                  ${CMAKE_CURRENT_SOURCE_DIR}/${file}.py)
    set_tests_properties(${name} PROPERTIES
                         ENVIRONMENT DPTAB=$<TARGET_FILE:dptab_cli> SKIP_RETURN_CODE 77 LABELS cli)
  endforeach()
endif()
