find_package(nlohmann_json REQUIRED)
pkg_check_modules(cairo REQUIRED IMPORTED_TARGET cairo cairo-pdf)
rafter_library(report rafter_analysis nlohmann_json::nlohmann_json PkgConfig::cairo)
