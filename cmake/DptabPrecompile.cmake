# Precompiles Kokkos and GoogleTest for the project's own targets, which halves a debug build with
# Clang. It would hide a missing #include, so the default build does without.

# dptab_precompile_headers(<folder>): for the targets of that folder and those below it.
function(dptab_precompile_headers folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    _dptab_precompile_for(${target})
  endforeach()
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    dptab_precompile_headers(${child})
  endforeach()
endfunction()

function(_dptab_precompile_for target)
  get_target_property(sources ${target} SOURCES)
  get_target_property(folder ${target} SOURCE_DIR)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  list(LENGTH sources count)
  # Precompiling takes as long as parsing twice.
  if(count LESS 3)
    return()
  endif()

  target_precompile_headers(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${CMAKE_CURRENT_FUNCTION_LIST_DIR}/precompiled.hpp>")
  # A package upgrade dates headers in the past, which Ninja ignores and Clang would refuse.
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")
  get_target_property(libraries ${target} LINK_LIBRARIES)
  if(dptab_test_main IN_LIST libraries)
    target_precompile_headers(${target} PRIVATE <gmock/gmock.h>)
  endif()

  # A precompiled header serves only the options that it was compiled with.
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder})
    get_source_file_property(options ${source} TARGET_DIRECTORY ${target} COMPILE_OPTIONS)
    if(CMAKE_BUILD_TYPE STREQUAL "Debug")
      list(FILTER options EXCLUDE REGEX "^\\$<\\$<CONFIG:Release>:")
    endif()
    if(options)
      set_source_files_properties(${source} TARGET_DIRECTORY ${target}
                                  PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()
