file(GLOB test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(file IN LISTS test_files)
  string(REGEX REPLACE "^test_(.*)\\.py$" "cli.\\1" name ${file})
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${file})
  set_tests_properties(${name} PROPERTIES
                       ENVIRONMENT DPTAB=$<TARGET_FILE:dptab_cli> SKIP_RETURN_CODE 77 LABELS cli)
endforeach()
