dptab_add_test(graph_test SOURCES graph_editor.cpp graph_test.cpp kinds_test.cpp
               LIBRARIES dptab::io)
target_include_directories(graph_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(graph_test SYSTEM PRIVATE ${DPTAB_PROTOZERO_INCLUDE_DIR})
target_compile_definitions(graph_test PRIVATE DPTAB_GRAPHS="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_compile_options(graph_test PRIVATE $<$<CONFIG:Release>:-O1>)
