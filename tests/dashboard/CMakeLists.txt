if(CMAKE_CROSSCOMPILING OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()
rafter_program(solver SOURCES solver.c FLAGS -fopenmp -I${PROJECT_SOURCE_DIR}/include)
add_test(NAME Dashboard.ShowsEveryView COMMAND node --test ${PROJECT_SOURCE_DIR}/dashboard/test/dashboard.test.js)
set_tests_properties(Dashboard.ShowsEveryView PROPERTIES
  TIMEOUT 400 FIXTURES_REQUIRED roofs ENVIRONMENT RAFTER_BUILD_DIR=${PROJECT_BINARY_DIR})
