# dptab_add_example(<name> [LIBRARIES ...] [ARGUMENTS ...]): builds <name>.cpp; ctest runs it.
function(dptab_add_example name)
  cmake_parse_arguments(PARSE_ARGV 1 example "" "" "LIBRARIES;ARGUMENTS")
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE dptab::dptab ${example_LIBRARIES})
  dptab_enable_warnings(${name})
  add_test(NAME example.${name} COMMAND ${name} ${example_ARGUMENTS})
endfunction()

dptab_add_example(01_check_gradients
  LIBRARIES dptab::io ARGUMENTS ${PROJECT_SOURCE_DIR}/data/se_a.h5 n8)
dptab_add_example(02_time_step_loop)

# Shorter runs than the 2 ps of the default keep the tests quick.
dptab_add_example(08_water_dynamics LIBRARIES dptab::io
  ARGUMENTS ${PROJECT_SOURCE_DIR}/data/water_small.dp ${PROJECT_SOURCE_DIR}/data/water.xyz
            $<IF:$<CONFIG:Debug>,0.1,1>)

foreach(name 03_scan 04_normalize 05_softmax 06_group_quantize 07_route)
  dptab_add_example(${name})
  # The work happens in the library, and optimising Kokkos' headers would double the build.
  target_compile_options(${name} PRIVATE -O0)
endforeach()

if(TARGET dptab_c)
  add_executable(09_from_c 09_from_c.c)
  target_link_libraries(09_from_c PRIVATE dptab::c m)
  set_target_properties(09_from_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
  dptab_enable_warnings(09_from_c)
  add_test(NAME example.09_from_c COMMAND 09_from_c ${PROJECT_SOURCE_DIR}/data/water_small.dp)
endif()
