# Each public header compiles by itself: `cmake --build build --target dptab_headers`.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include
     ${PROJECT_SOURCE_DIR}/include/*.hpp)
add_library(dptab_headers OBJECT EXCLUDE_FROM_ALL)
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT headers/${header}.cpp CONTENT "#include <${header}>\n")
  target_sources(dptab_headers PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/headers/${header}.cpp)
endforeach()
target_link_libraries(dptab_headers PRIVATE dptab::dptab)
target_compile_options(dptab_headers PRIVATE -O0)
set_target_properties(dptab_headers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# A project outside the tree uses dptab in each of the supported ways.
set(ways subdirectory)
find_package(Git QUIET)
if(Git_FOUND)
  list(APPEND ways fetched)
endif()
if(DPTAB_INSTALL)
  list(APPEND ways installed)
endif()
foreach(way IN LISTS ways)
  add_test(NAME consumer.${way}
           COMMAND ${CMAKE_COMMAND} -DWAY=${way} -DSOURCE_DIR=${PROJECT_SOURCE_DIR}
                   -DBUILD_DIR=${PROJECT_BINARY_DIR} -DWORK_DIR=${CMAKE_CURRENT_BINARY_DIR}/${way}
                   -DGIT=${GIT_EXECUTABLE} -P ${CMAKE_CURRENT_SOURCE_DIR}/build_consumer.cmake)
  set_tests_properties(consumer.${way} PROPERTIES LABELS packaging)
endforeach()
