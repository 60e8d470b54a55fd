pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET libdw libelf libzstd zlib)
rafter_library(symbols rafter_base rafter_isa rafter_mangling PkgConfig::elfutils fmt::fmt)
rafter_optimise(symbols)
