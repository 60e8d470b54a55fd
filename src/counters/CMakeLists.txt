find_package(tomlplusplus REQUIRED)
rafter_library(counters rafter_model tomlplusplus::tomlplusplus)
