# rafter::rafter gives rafter.h, which needs no library. RAFTER_EXECUTABLE is the program.
get_filename_component(_rafter_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(RAFTER_EXECUTABLE "${_rafter_prefix}/bin/rafter")
if(NOT TARGET rafter::rafter)
  add_library(rafter::rafter INTERFACE IMPORTED)
  set_target_properties(rafter::rafter PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_rafter_prefix}/include")
endif()
unset(_rafter_prefix)
