rafter_library(model rafter_base)
