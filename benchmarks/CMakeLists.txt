find_package(CLI11 2.1 REQUIRED)

add_executable(dptab_benchmark batches.cpp blocks.cpp chains.cpp descriptor_case.cpp descriptors.cpp frame.cpp
                               main.cpp model.cpp options.cpp scan_peers.cpp)
target_include_directories(dptab_benchmark PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(dptab_benchmark PRIVATE dptab::dptab dptab::io CLI11::CLI11 ${CMAKE_DL_LIBS})
# What is timed lives in the library.
set_source_files_properties(batches.cpp blocks.cpp chains.cpp descriptor_case.cpp descriptors.cpp frame.cpp
                            main.cpp model.cpp options.cpp PROPERTIES COMPILE_OPTIONS -O0)
dptab_enable_warnings(dptab_benchmark)
