rafter_library(launch rafter_model Threads::Threads)
