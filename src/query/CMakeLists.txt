find_package(tomlplusplus REQUIRED)
rafter_library(query rafter_store tomlplusplus::tomlplusplus)
