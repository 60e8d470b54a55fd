find_package(asmjit REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
rafter_library(machine rafter_model asmjit::asmjit PkgConfig::hwloc Threads::Threads)
target_compile_definitions(rafter_machine PRIVATE RAFTER_VERSION="${PROJECT_VERSION}")
