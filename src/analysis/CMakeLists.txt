rafter_library(analysis rafter_model)
