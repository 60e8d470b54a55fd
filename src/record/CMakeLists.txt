rafter_library(record rafter_base rafter_model rafter_isa rafter_symbols rafter_import fmt::fmt)
