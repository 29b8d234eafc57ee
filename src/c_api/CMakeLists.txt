# The LAMMPS plugin reads the same variables.
add_library(dptab_settings STATIC settings.cpp)
target_include_directories(dptab_settings PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(dptab_settings PRIVATE dptab::io)
target_compile_options(dptab_settings PRIVATE -O0)
set_target_properties(dptab_settings PROPERTIES POSITION_INDEPENDENT_CODE ON)
dptab_enable_warnings(dptab_settings)

if(NOT DPTAB_BUILD_C_API)
  return()
endif()

# The private library behind both C libraries; see engine.h. It lies in dptab/ below libdptab_c.so.
add_library(dptab_engine MODULE batches.cpp c_api.cpp calls.cpp open_model.cpp)
target_include_directories(dptab_engine PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(dptab_engine PRIVATE dptab_settings dptab::potential dptab::io)
target_compile_options(dptab_engine PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(dptab_engine PROPERTIES INSTALL_RPATH $ORIGIN/.. INSTALL_RPATH_USE_LINK_PATH ON
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/dptab)
dptab_make_private(dptab_engine)
dptab_enable_warnings(dptab_engine)

# dptab_add_front(<target> <way from its folder to the engine's> <sources>...)
function(dptab_add_front target to_engine)
  add_library(${target} SHARED ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/engine.c)
  add_dependencies(${target} dptab_engine)
  dptab_configure_c(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(${target} PRIVATE DPTAB_VERSION="${PROJECT_VERSION}"
    DPTAB_ENGINE_PATH="${to_engine}$<TARGET_FILE_NAME:dptab_engine>")
  target_link_libraries(${target} PRIVATE dptab_open_private -pthread)
endfunction()

dptab_add_front(dptab_c dptab/ front.c)
add_library(dptab::c ALIAS dptab_c)
target_include_directories(dptab_c INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(dptab_c PROPERTIES EXPORT_NAME c)
if("stdc++" IN_LIST CMAKE_CXX_IMPLICIT_LINK_LIBRARIES)
  # AddressSanitizer ends a C program at the first exception unless this was loaded from the start.
  target_link_libraries(dptab_c PRIVATE -Wl,--push-state,--no-as-needed,-lstdc++,--pop-state)
endif()
if(NOT SKBUILD)
  # Not in a wheel, which cannot hold symbolic links.
  set_target_properties(dptab_c PROPERTIES SOVERSION 1)
endif()
