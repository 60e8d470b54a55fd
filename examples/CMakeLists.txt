add_executable(heat heat.c)
target_compile_options(heat PRIVATE -O3 -g $<$<NOT:$<BOOL:${CMAKE_CROSSCOMPILING}>>:-march=native>)
target_link_libraries(heat PRIVATE m)
add_dependencies(product heat)
