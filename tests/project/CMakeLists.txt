rafter_test(project)
if(CMAKE_CROSSCOMPILING OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
add_test(NAME Manual.HasCommandsThatWork WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND tests/project/manual ${PROJECT_BINARY_DIR} README.md ${pages})
add_test(NAME Packages.WorkWhereverTheyAreMoved WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND tests/project/packages ${PROJECT_BINARY_DIR})
set_tests_properties(Manual.HasCommandsThatWork PROPERTIES RUN_SERIAL ON)
set_tests_properties(Packages.WorkWhereverTheyAreMoved PROPERTIES FIXTURES_REQUIRED roofs)
