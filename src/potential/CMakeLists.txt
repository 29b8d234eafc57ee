add_library(dptab_potential
  shapes.cpp
  validate.cpp
)
add_library(dptab::potential ALIAS dptab_potential)
target_include_directories(dptab_potential PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(dptab_potential PUBLIC dptab::dptab)
set_target_properties(dptab_potential PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME potential)
dptab_enable_warnings(dptab_potential)
if(DPTAB_HAS_KOKKOS_KERNELS)
  target_link_libraries(dptab_potential PRIVATE dptab::kokkos_kernels)
endif()
