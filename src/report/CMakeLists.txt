find_package(nlohmann_json REQUIRED)
pkg_check_modules(cairo REQUIRED IMPORTED_TARGET cairo cairo-pdf fontconfig)
rafter_library(report rafter_analysis nlohmann_json::nlohmann_json PkgConfig::cairo)

set(dashboard ${PROJECT_SOURCE_DIR}/dashboard)
set(bundle ${CMAKE_CURRENT_BINARY_DIR}/main.js ${CMAKE_CURRENT_BINARY_DIR}/main.css)
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS ${dashboard}/src/*)
add_custom_command(OUTPUT ${bundle} DEPENDS ${page_sources} ${dashboard}/package-lock.json
  COMMAND ${dashboard}/install
  COMMAND ${dashboard}/node_modules/.bin/esbuild ${dashboard}/src/main.tsx --bundle --minify
    --format=esm --log-level=warning --outdir=${CMAKE_CURRENT_BINARY_DIR})
target_sources(rafter_report PRIVATE page/assets.S)
set_source_files_properties(page/assets.S PROPERTIES
  OBJECT_DEPENDS "${bundle}" COMPILE_OPTIONS -Wa,-I${CMAKE_CURRENT_BINARY_DIR})
