# `rafter_old_glibc` makes what links it run on glibc 2.28, where threads and `dlopen` had libraries
# of their own. The two made here are only linked against; the system's are loaded.
foreach(file libdl.so.2 libpthread.so.0)
  string(REGEX REPLACE "^lib([a-z]+).*" "\\1" name ${file})
  add_library(old_${name} SHARED ${name}.S)
  set_target_properties(old_${name} PROPERTIES OUTPUT_NAME ${file} PREFIX "" SUFFIX "" LINKER_LANGUAGE C)
  target_link_options(old_${name} PRIVATE -nostdlib -Wl,-z,noexecstack
    -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
endforeach()

add_library(rafter_old_glibc STATIC missing.cpp start.cpp)
target_compile_options(rafter_old_glibc PRIVATE -O2 -fvisibility=hidden -fno-exceptions -fno-stack-protector)
target_link_libraries(rafter_old_glibc PUBLIC old_dl old_pthread)
# The static libstdc++ comes later on the command line, and needs them too.
target_link_options(rafter_old_glibc INTERFACE -Wl,-u,__libc_single_threaded)
