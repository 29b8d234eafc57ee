find_package(CLI11 2.1 REQUIRED)

# What these time lives in the library.
set(light_sources batches.cpp blocks.cpp chains.cpp descriptor_case.cpp descriptors.cpp frame.cpp
                  main.cpp model.cpp named_models.cpp options.cpp steps.cpp)
set_source_files_properties(${light_sources} PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(named_models.cpp PROPERTIES
                            COMPILE_DEFINITIONS DPTAB_WATER_BOX="${PROJECT_SOURCE_DIR}/data/water.xyz")

add_executable(dptab_benchmark ${light_sources} scan_peers.cpp)
target_include_directories(dptab_benchmark PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(dptab_benchmark PRIVATE dptab::dptab dptab::io CLI11::CLI11 ${CMAKE_DL_LIBS})
dptab_enable_warnings(dptab_benchmark)
