find_package(nlohmann_json REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(rafter_test_support STATIC ${sources})
rafter_compile_together(rafter_test_support)
target_compile_options(rafter_test_support PRIVATE -O1)
target_include_directories(rafter_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
target_compile_definitions(rafter_test_support PUBLIC RAFTER_EMULATOR="${emulator}"
  RAFTER_BUILD_DIR="${PROJECT_BINARY_DIR}" RAFTER_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(rafter_test_support PUBLIC
  rafter_base GTest::gmock nlohmann_json::nlohmann_json)
