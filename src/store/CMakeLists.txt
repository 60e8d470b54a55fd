find_package(SQLite3 REQUIRED)
rafter_library(store rafter_model SQLite::SQLite3)
