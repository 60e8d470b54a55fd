rafter_program(pointers SOURCES pointers.cpp)
rafter_program(steady SOURCES steady.cpp)
