if(NOT TARGET nlohmann_json::nlohmann_json)
  message(FATAL_ERROR "dptab: nlohmann/json 3.9 or later was not found. Install it (Debian: "
                      "nlohmann-json3-dev), set nlohmann_json_ROOT, or build the kernels alone "
                      "with -DDPTAB_BUILD_IO=OFF.")
endif()

add_library(dptab_io
  array.cpp
  descriptor_case.cpp
  file.cpp
  frame_batch.cpp
  frame_writer.cpp
  frames.cpp
  group.cpp
  hdf5.cpp
  hdf5_frames.cpp
  lzf.cpp
  model.cpp
  model_descriptors.cpp
  model_formats.cpp
  model_networks.cpp
  model_tensorflow.cpp
  writer.cpp
  xyz_frames.cpp
  xyz_header.cpp
)
add_library(dptab::io ALIAS dptab_io)
target_include_directories(dptab_io PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(dptab_io PUBLIC dptab::dptab dptab::potential
                      PRIVATE dptab::hdf5 $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
set_target_properties(dptab_io PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME io)
# The time goes to HDF5 and the disk, so more optimisation would only slow the build.
target_compile_options(dptab_io PRIVATE $<$<CONFIG:Release>:-O1>)
dptab_enable_warnings(dptab_io)
