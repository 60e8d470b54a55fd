rafter_library(base fmt::fmt)
