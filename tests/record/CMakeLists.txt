if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_test(NAME Recording.NeedsX86 COMMAND sh -c "exit 77")
  set_tests_properties(Recording.NeedsX86 PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()
rafter_test(record UNTIMED All/Assembly All/Hazards Code Counts Gate Launched Modes/Regions Nodes Objects RankFiles Repeating
  Rows Shipped Callers Mpi Python SeparatePasses Server Selection Starts Sweep Account Traffic Translator Valgrind)

# Roofs that were measured beside another test would mislead all later ones.
add_test(NAME Roofs.AreMeasuredFirst COMMAND rafter record -o roofs.rafter -- true)
set_tests_properties(Roofs.AreMeasuredFirst PROPERTIES
  FIXTURES_SETUP roofs RUN_SERIAL ON ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test-cache)
