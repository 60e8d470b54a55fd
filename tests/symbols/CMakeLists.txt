if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  rafter_test(symbols rafter_symbols)
  target_sources(symbols_test PRIVATE cycles.S)
endif()
