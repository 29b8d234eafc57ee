dptab_add_test(io_test SOURCES io_test.cpp LIBRARIES dptab::io)
