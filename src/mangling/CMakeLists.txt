rafter_library(mangling)
