if(CMAKE_CROSSCOMPILING OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()
foreach(suite Rows Interpreter Advice Compare Module Versions Torch)
  add_test(NAME Python.${suite} COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/cases.py ${suite})
  set_tests_properties(Python.${suite} PROPERTIES
    TIMEOUT 300 FIXTURES_REQUIRED roofs SKIP_REGULAR_EXPRESSION "OK \\(skipped"
    ENVIRONMENT "XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test-cache;PYTHONPATH=${PROJECT_SOURCE_DIR}/include"
    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${RAFTER_BIN_DIR})
endforeach()
set_tests_properties(Python.Advice PROPERTIES RUN_SERIAL ON)
