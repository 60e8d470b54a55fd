find_package(zydis REQUIRED)
rafter_library(isa Zydis::Zydis)
rafter_optimise(isa)
