rafter_program(pointers SOURCES pointers.cpp)
