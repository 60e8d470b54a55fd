if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  rafter_test(cachesim rapidcheck)
endif()
