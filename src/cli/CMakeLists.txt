find_package(CLI11 2.1 QUIET)
if(NOT CLI11_FOUND)
  message(FATAL_ERROR "dptab: CLI11 2.1 or later was not found. Install it (Debian: libcli11-dev), "
                      "set CLI11_ROOT, or leave the command line out with -DDPTAB_BUILD_CLI=OFF.")
endif()
find_package(Threads REQUIRED)

add_executable(dptab_cli
  batches/frame_input.cpp
  batches/models.cpp
  batches/run.cpp
  batches/summary.cpp
  case.cpp
  case_file.cpp
  check.cpp
  comparison.cpp
  console.cpp
  deepmd/files.cpp
  deepmd/model_devi.cpp
  deepmd/test.cpp
  eval.cpp
  exec.cpp
  info.cpp
  kinds/block_kernels.cpp
  kinds/block_reference.cpp
  kinds/blocks.cpp
  kinds/descriptors.cpp
  label_errors.cpp
  main.cpp
  model_info.cpp
  output_file.cpp
  registry.cpp
  run.cpp
  runtime.cpp
  tune.cpp
)
set_target_properties(dptab_cli PROPERTIES OUTPUT_NAME dptab)
target_include_directories(dptab_cli PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(dptab_cli PRIVATE dptab::io dptab_sweep nlohmann_json::nlohmann_json
                      CLI11::CLI11 Threads::Threads)
# The time goes to the library and to HDF5, so more optimisation would only slow the build.
target_compile_options(dptab_cli PRIVATE $<$<CONFIG:Release>:-O1>)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
if("HIP" IN_LIST DPTAB_KOKKOS_BACKENDS)
  # As HIP source, CLI11's member initialisers get the device's operator delete from clang 17.
  set_property(SOURCE main.cpp APPEND PROPERTY COMPILE_OPTIONS
               -xc++ -Wno-unused-command-line-argument)
endif()
file(RELATIVE_PATH to_private ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/dptab)
set_property(SOURCE exec.cpp PROPERTY COMPILE_DEFINITIONS DPTAB_PRIVATE_FOLDER="${to_private}")
if(DPTAB_BUILD_C_API)
  add_dependencies(dptab_cli dptab_deepmd_c)
endif()
dptab_enable_warnings(dptab_cli)
