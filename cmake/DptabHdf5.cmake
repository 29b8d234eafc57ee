# Defines dptab::hdf5, HDF5's C library, if there is one. The installed package uses this file too.

if(TARGET dptab::hdf5)
  return()
endif()

# FindHDF5 tries out the library with the C compiler.
enable_language(C)
# It stops with an error unless this is defined, which it is not if h5cc links hdf5_serial (Debian sid).
set(HDF5_C_LIBRARY_hdf5 HDF5_C_LIBRARY_hdf5-NOTFOUND CACHE FILEPATH "HDF5's C library")
mark_as_advanced(HDF5_C_LIBRARY_hdf5)
find_package(HDF5 1.10.3 QUIET COMPONENTS C)
if(NOT HDF5_FOUND)
  return()
endif()

add_library(dptab::hdf5 INTERFACE IMPORTED)
target_link_libraries(dptab::hdf5 INTERFACE HDF5::HDF5)
if(HDF5_IS_PARALLEL)
  find_package(MPI REQUIRED COMPONENTS CXX)
  target_link_libraries(dptab::hdf5 INTERFACE MPI::MPI_CXX)
endif()
