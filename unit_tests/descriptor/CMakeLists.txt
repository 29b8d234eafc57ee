set(sources harness.cpp runners.cpp arguments_test.cpp contracted_test.cpp
            known_faults_test.cpp large_test.cpp
            shapes_test.cpp ../table/table_test.cpp)
set(libraries "")
if(TARGET dptab::io)
  list(APPEND sources stored_test.cpp)
  list(APPEND libraries dptab::io)
endif()
if(TARGET dptab_checked_kernels)
  list(APPEND libraries dptab_checked_kernels)
endif()
dptab_add_test(descriptor_tests SOURCES ${sources} LIBRARIES ${libraries})
