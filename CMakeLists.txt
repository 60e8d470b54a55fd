cmake_minimum_required(VERSION 3.25)
project(Rafter VERSION 0.1.0 LANGUAGES C CXX ASM)

option(RAFTER_TESTS "Build the tests and benchmarks" OFF)
option(RAFTER_FUZZ "Build the fuzzers, with Clang and its sanitizers" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(cmake/targets.cmake)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
include(cmake/cuda.cmake)

# Everything that a user runs: the program, what it injects, and the examples.
add_custom_target(product)

if(RAFTER_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link,address,undefined,float-cast-overflow
    -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS -Wno-deprecated-declarations)
  add_link_options(-fsanitize=address,undefined)
endif()

rafter_add_folders(src)
add_subdirectory(data)
add_subdirectory(examples)
add_subdirectory(packaging)
add_subdirectory(fuzz)

if(RAFTER_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  find_package(rapidcheck REQUIRED)
  include(GoogleTest)
  rafter_add_folders(tests)
  rafter_add_folders(bench)
endif()
