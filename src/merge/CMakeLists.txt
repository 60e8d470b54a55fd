rafter_library(merge rafter_model rafter_store Threads::Threads)
