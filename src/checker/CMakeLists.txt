find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)

add_library(dptab_checker
  collectives.cpp
  fiber.cpp
  memory.cpp
  observer.cpp
  overlap.cpp
  report.cpp
  scheduler.cpp
)
add_library(dptab::checker ALIAS dptab_checker)
target_include_directories(dptab_checker PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(dptab_checker PUBLIC dptab::dptab PRIVATE Boost::context)
# Every scratch access and shuffle of a test passes through the engine, so debug builds optimise it.
target_compile_options(dptab_checker PRIVATE -O2)
set_target_properties(dptab_checker PROPERTIES EXPORT_NAME checker POSITION_INDEPENDENT_CODE ON)
dptab_enable_warnings(dptab_checker)
