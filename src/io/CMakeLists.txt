if(NOT TARGET nlohmann_json::nlohmann_json)
  message(FATAL_ERROR "dptab: nlohmann/json 3.9 or later was not found. Install it (Debian: "
                      "nlohmann-json3-dev), set nlohmann_json_ROOT, or build the kernels alone "
                      "with -DDPTAB_BUILD_IO=OFF.")
endif()
include(${PROJECT_SOURCE_DIR}/cmake/DptabZip.cmake)
if(NOT TARGET dptab::zip)
  message(FATAL_ERROR "dptab: libzip was not found. Install it (Debian: libzip-dev), set "
                      "libzip_ROOT, or build the kernels alone with -DDPTAB_BUILD_IO=OFF.")
endif()
find_path(DPTAB_PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp
          HINTS ${protozero_ROOT} ENV protozero_ROOT PATH_SUFFIXES include)
if(NOT DPTAB_PROTOZERO_INCLUDE_DIR)
  message(FATAL_ERROR "dptab: protozero was not found. Install it (Debian: libprotozero-dev), set "
                      "protozero_ROOT, or build the kernels alone with -DDPTAB_BUILD_IO=OFF.")
endif()

add_library(dptab_io
  hdf5/array.cpp
  cases/descriptor_case.cpp
  hdf5/file.cpp
  frames/frame_batch.cpp
  frames/extras.cpp
  frames/frame_writer.cpp
  frames/system_sink.cpp
  frames/system_store.cpp
  frames/xyz_sink.cpp
  frames/frames.cpp
  hdf5/group.cpp
  hdf5/hdf5.cpp
  frames/array_group.cpp
  frames/folder_tree.cpp
  frames/frame_fields.cpp
  frames/hdf5_tree.cpp
  frames/key_values.cpp
  frames/labels.cpp
  frames/npy_file.cpp
  frames/raw_file.cpp
  frames/spare_columns.cpp
  frames/tree_frames.cpp
  frames/type_names.cpp
  frames/units.cpp
  frames/xyz_comment.cpp
  hdf5/attributes.cpp
  hdf5/lzf.cpp
  models/formats.cpp
  models/model.cpp
  models/tensorflow_rules.cpp
  models/type_names.cpp
  models/dp/arrays.cpp
  models/dp/descriptors.cpp
  models/dp/dp_model.cpp
  models/dp/fitting.cpp
  models/dp/mixtures.cpp
  models/dp/networks.cpp
  models/dp/tensors.cpp
  models/dp/tensorflow.cpp
  models/pb/attention.cpp
  models/dp/type_networks.cpp
  models/pb/descriptors.cpp
  models/pb/elements.cpp
  models/pb/energy.cpp
  models/pb/environment.cpp
  models/pb/fitting.cpp
  models/pb/formula.cpp
  models/pb/graph.cpp
  models/pb/graph_model.cpp
  models/pb/kinds.cpp
  models/pb/layouts.cpp
  models/pb/networks.cpp
  models/pb/ops.cpp
  models/pb/shapes.cpp
  models/pb/tables.cpp
  models/pb/tensors.cpp
  models/pb/trace_descriptor.cpp
  models/pb/trace_type_vectors.cpp
  models/pb/type_vectors.cpp
  models/pb/wire.cpp
  models/torch/archive.cpp
  models/torch/checkpoint.cpp
  models/torch/description.cpp
  models/torch/members.cpp
  models/torch/pickle.cpp
  models/torch/tensors.cpp
  models/torch/torch_model.cpp
  models/torch/tree_maker.cpp
  hdf5/writer.cpp
  frames/xyz_frames.cpp
  frames/xyz_header.cpp
)
add_library(dptab::io ALIAS dptab_io)
target_include_directories(dptab_io PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(dptab_io SYSTEM PRIVATE ${DPTAB_PROTOZERO_INCLUDE_DIR})
target_link_libraries(dptab_io PUBLIC dptab::potential
                      PRIVATE dptab::hdf5 dptab::zip $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
set_target_properties(dptab_io PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME io)
# The time goes to HDF5 and the disk, so more optimisation would only slow the build.
target_compile_options(dptab_io PRIVATE $<$<CONFIG:Release>:-O1>)
dptab_enable_warnings(dptab_io)
