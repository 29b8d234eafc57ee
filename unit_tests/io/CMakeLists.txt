dptab_add_test(io_test SOURCES frames_test.cpp io_test.cpp LIBRARIES dptab::io)
