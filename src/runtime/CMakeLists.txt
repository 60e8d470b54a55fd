if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()

add_subdirectory(old_glibc)

# This code runs on the program's threads, where its own C library's thread data is out of reach.
set(injected_options -O2 -g1 -fno-exceptions -fno-rtti -fno-stack-protector -fno-threadsafe-statics
  -fvisibility=hidden -U_FORTIFY_SOURCE -fcf-protection=none)

file(GLOB common CONFIGURE_DEPENDS common/*.cpp)
add_library(rafter_runtime_common OBJECT ${common})
rafter_compile_together(rafter_runtime_common)
target_compile_options(rafter_runtime_common PRIVATE ${injected_options})
target_link_libraries(rafter_runtime_common PRIVATE rafter_options)

file(GLOB preload CONFIGURE_DEPENDS preload/*.cpp preload/x86/*.S)
add_library(rafter-sampler MODULE ${preload})
set_target_properties(rafter-sampler PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${RAFTER_INJECTED_DIR} LINKER_LANGUAGE C SKIP_BUILD_RPATH ON)
rafter_compile_together(rafter-sampler)
target_compile_options(rafter-sampler PRIVATE ${injected_options})
target_link_options(rafter-sampler PRIVATE -Wl,-z,now -Wl,--as-needed -Wl,--no-undefined)
target_link_libraries(rafter-sampler PRIVATE
  rafter_options rafter_runtime_common rafter_old_glibc)
add_dependencies(product rafter-sampler)

# Apart, so that tests can replay traces without a program.
file(GLOB_RECURSE traffic CONFIGURE_DEPENDS translator/traffic/*.cpp)
add_library(rafter_traffic STATIC ${traffic})
target_compile_options(rafter_traffic PRIVATE ${injected_options})
target_link_libraries(rafter_traffic PUBLIC rafter_options)

file(GLOB_RECURSE translator CONFIGURE_DEPENDS translator/*.cpp translator/*.S)
list(REMOVE_ITEM translator ${traffic})
add_executable(rafter-loader ${translator})
rafter_compile_together(rafter-loader)
set_target_properties(rafter-loader PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${RAFTER_INJECTED_DIR} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
target_compile_options(rafter-loader PRIVATE ${injected_options})
target_link_options(rafter-loader PRIVATE -pie -static-libstdc++ -static-libgcc -Wl,-z,now
  -Wl,--wrap=__libc_start_main -Wl,--disable-new-dtags)
target_link_libraries(rafter-loader PRIVATE
  rafter_traffic rafter_isa rafter_mangling rafter_runtime_common rafter_old_glibc)
add_dependencies(product rafter-loader)
