# Builds and runs a copy of consumer/ in WORK_DIR, which gets dptab in the given WAY.

cmake_minimum_required(VERSION 3.21)

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${WORK_DIR} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

load_cache(${BUILD_DIR} READ_WITH_PREFIX dptab_ CMAKE_GENERATOR CMAKE_CXX_COMPILER CMAKE_CXX_FLAGS
           CMAKE_INSTALL_BINDIR Kokkos_DIR DPTAB_BUILD_CLI)
set(configure ${CMAKE_COMMAND} -S consumer -G ${dptab_CMAKE_GENERATOR} -DWAY=${WAY}
    -DCMAKE_CXX_COMPILER=${dptab_CMAKE_CXX_COMPILER} -DCMAKE_CXX_FLAGS=${dptab_CMAKE_CXX_FLAGS}
    --no-warn-unused-cli)

function(build_and_run folder program)
  run(${configure} -B ${folder} ${ARGN})
  run(${CMAKE_COMMAND} --build ${folder} --target ${program} --parallel 1)
  run(${WORK_DIR}/${folder}/${program} ${SOURCE_DIR}/data/se_r.h5)
endfunction()

# The kernels must need Kokkos and nothing else.
set(only_kokkos HDF5 Boost CLI11 GTest nlohmann_json)
list(TRANSFORM only_kokkos REPLACE ".+" "-DCMAKE_DISABLE_FIND_PACKAGE_\\0=ON")

file(REMOVE_RECURSE ${WORK_DIR})
file(COPY ${CMAKE_CURRENT_LIST_DIR}/consumer DESTINATION ${WORK_DIR})

if(WAY STREQUAL "installed")
  run(${CMAKE_COMMAND} --install ${BUILD_DIR} --prefix ${WORK_DIR}/first)
  set(prefix "${WORK_DIR}/moved here")
  if(dptab_CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper")
    # It splits its arguments at spaces.
    set(prefix ${WORK_DIR}/moved)
  endif()
  file(RENAME ${WORK_DIR}/first ${prefix})
  file(GLOB_RECURSE package_files ${prefix}/*.cmake)
  foreach(package_file IN LISTS package_files)
    file(READ ${package_file} text)
    string(REPLACE "${dptab_Kokkos_DIR}" "" text "${text}")
    foreach(tree IN ITEMS ${SOURCE_DIR}/ ${BUILD_DIR}/)
      string(FIND "${text}" "\"${tree}" position)
      if(position GREATER -1)
        message(FATAL_ERROR "${package_file} refers to ${tree}")
      endif()
    endforeach()
  endforeach()

  build_and_run(kernels use_kernels -DCMAKE_PREFIX_PATH=${prefix} ${only_kokkos})
  build_and_run(components use_components -DCMAKE_PREFIX_PATH=${prefix} -DWITH_COMPONENTS=ON)
  if(dptab_DPTAB_BUILD_CLI)
    run(${prefix}/${dptab_CMAKE_INSTALL_BINDIR}/dptab check ${SOURCE_DIR}/data/se_r.h5)
  endif()
  return()
endif()

set(origin ${SOURCE_DIR})
if(WAY STREQUAL "fetched")
  # A repository of its own holds uncommitted changes too, and works from a source archive.
  foreach(part IN ITEMS CMakeLists.txt cmake include src)
    file(COPY ${SOURCE_DIR}/${part} DESTINATION ${WORK_DIR}/origin)
  endforeach()
  set(git ${GIT} -C origin -c user.name=test -c user.email=test@example.invalid
      -c commit.gpgsign=false -c init.defaultBranch=main)
  run(${git} init --quiet)
  run(${git} add .)
  run(${git} commit --quiet --no-verify --message snapshot)
  set(origin file://${WORK_DIR}/origin)
endif()
build_and_run(kernels use_kernels -DORIGIN=${origin} -DKokkos_DIR=${dptab_Kokkos_DIR} ${only_kokkos})
