find_library(pfm_library pfm REQUIRED)
rafter_test(counters rafter_record ${pfm_library} UNTIMED Chips Units Totals Rings)
