# The few kinds of target that Rafter has. Flags are set per target, not by a build type, because
# the programs that the tests profile choose their own.

set(RAFTER_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(RAFTER_INJECTED_DIR ${PROJECT_BINARY_DIR}/lib/rafter)
set(RAFTER_PROGRAMS_DIR ${PROJECT_BINARY_DIR}/programs)

add_library(rafter_options INTERFACE)
target_include_directories(rafter_options INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(rafter_options INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers)

# Adds each folder of `parent` that has a CMakeLists.txt.
function(rafter_add_folders parent)
  file(GLOB lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# Compiles the sources of `target` as one unit. Most of a file's time goes to the templates that it
# shares with its neighbours, so this is many times as fast, for the linter too. Names in unnamed
# namespaces must therefore differ within a target.
function(rafter_compile_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
endfunction()

# rafter_library(NAME DEPENDENCY...): `rafter_NAME`, from every source under the current folder.
# It is built at -O1, which takes half as long as -O2.
function(rafter_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(rafter_${name} STATIC ${sources})
  rafter_compile_together(rafter_${name})
  target_compile_options(rafter_${name} PRIVATE -O1)
  target_link_libraries(rafter_${name} PUBLIC rafter_options ${ARGN})
endfunction()

# For a library whose loops run for every block or symbol of a large program.
function(rafter_optimise name)
  target_compile_options(rafter_${name} PRIVATE -O2)
endfunction()

# rafter_test(NAME DEPENDENCY... [UNTIMED SUITE...]): `NAME_test`, from the sources in the current
# folder. UNTIMED suites judge no time, and so run beside each other. Any other test runs alone.
function(rafter_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" UNTIMED)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  rafter_compile_together(${name}_test)
  # Beside the program, so that it finds the same data tables.
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${RAFTER_BIN_DIR})
  target_link_libraries(${name}_test PRIVATE rafter_test_support GTest::gmock_main
    ${arg_UNPARSED_ARGUMENTS})
  list(JOIN arg_UNTIMED ".*:" untimed)
  set(options DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
    PROPERTIES TIMEOUT 300 ENVIRONMENT RC_PARAMS=seed=1)
  gtest_discover_tests(${name}_test TEST_FILTER "-${untimed}.*" ${options} RUN_SERIAL ON)
  if(untimed)
    gtest_discover_tests(${name}_test TEST_FILTER "${untimed}.*" ${options} FIXTURES_REQUIRED roofs)
  endif()
endfunction()

# rafter_program(NAME SOURCES ... [FLAGS ...] [LIBRARIES ...]): a program for tests and benchmarks
# to profile, at build/programs/NAME. FLAGS, which follow `-O2 -g`, go to compiler and linker.
function(rafter_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;FLAGS;LIBRARIES")
  add_executable(program_${name} ${arg_SOURCES})
  set_target_properties(program_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${RAFTER_PROGRAMS_DIR})
  target_compile_options(program_${name} PRIVATE -O2 -g ${arg_FLAGS})
  target_link_options(program_${name} PRIVATE ${arg_FLAGS})
  target_link_libraries(program_${name} PRIVATE Threads::Threads m ${arg_LIBRARIES})
endfunction()
