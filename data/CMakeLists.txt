file(GLOB_RECURSE tables CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.toml *.section *.cl)
foreach(table IN LISTS tables)
  configure_file(${table} ${PROJECT_BINARY_DIR}/share/rafter/${table} COPYONLY)
endforeach()
