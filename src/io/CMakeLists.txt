add_library(dptab_io
  array.cpp
  descriptor_case.cpp
  file.cpp
  group.cpp
  hdf5.cpp
  lzf.cpp
  writer.cpp
)
add_library(dptab::io ALIAS dptab_io)
target_include_directories(dptab_io PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(dptab_io PUBLIC dptab::dptab PRIVATE dptab::hdf5)
set_target_properties(dptab_io PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME io)
# The time goes to HDF5 and the disk, so more optimisation would only slow the build.
target_compile_options(dptab_io PRIVATE $<$<CONFIG:Release>:-O1>)
dptab_enable_warnings(dptab_io)
