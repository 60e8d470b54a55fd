find_package(asmjit REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
rafter_library(machine rafter_model asmjit::asmjit PkgConfig::hwloc Threads::Threads)
# Each uses the whole namespace of its own assembler.
set_source_files_properties(kernels/aarch64.cpp kernels/x86.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(rafter_machine PRIVATE RAFTER_VERSION="${PROJECT_VERSION}")
rafter_optimise(machine)
