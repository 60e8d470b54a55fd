rafter_library(steps rafter_counters)
