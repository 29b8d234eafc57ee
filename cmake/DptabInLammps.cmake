# Builds `pair_style dptab`, and with the KOKKOS package `dptab/kk`, into an unchanged LAMMPS:
#   cmake -S lammps/cmake -B build -DCMAKE_PROJECT_lammps_INCLUDE=<this file> ...

get_filename_component(DPTAB_FOLDER ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)

# LAMMPS reads this header twice: for the classes, and then for their names.
file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/styles/pair_dptab.h @ONLY CONTENT [[
#ifdef PAIR_CLASS
PairStyle(dptab,dptab::lammps::PairDptab);
#ifdef LMP_KOKKOS
PairStyle(dptab/kk,dptab::lammps::PairDptabKokkos);
PairStyle(dptab/kk/device,dptab::lammps::PairDptabKokkos);
#endif
#else
#include "@DPTAB_FOLDER@/src/lammps/pair_dptab.hpp"
#endif
]])
set_property(GLOBAL APPEND PROPERTY PAIR ${CMAKE_BINARY_DIR}/styles/pair_dptab.h)

# The target `lammps` and its Kokkos exist only at the end of LAMMPS' CMakeLists.txt, and a
# subdirectory cannot be deferred that long. So dptab joins just before the headers are generated.
function(_dptab_join_lammps variable access)
  if(access STREQUAL "MODIFIED_ACCESS" AND NOT TARGET dptab_pair_style)
    if(PKG_KOKKOS AND NOT TARGET Kokkos::kokkos)
      message(FATAL_ERROR "dptab cannot share a downloaded Kokkos. Use -DEXTERNAL_KOKKOS=ON.")
    endif()
    set(DPTAB_BUILD_IO ON)
    set(DPTAB_BUILD_LAMMPS ON)
    set(BUILD_SHARED_LIBS OFF)
    add_subdirectory(${DPTAB_FOLDER} ${CMAKE_BINARY_DIR}/dptab EXCLUDE_FROM_ALL)
    target_link_libraries(lammps PRIVATE dptab_pair_style)
  endif()
endfunction()
variable_watch(LAMMPS_STYLE_HEADERS_DIR _dptab_join_lammps)
