rafter_library(mangling iberty)
