find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
find_library(csv_library csv REQUIRED)
rafter_library(import rafter_steps rafter_sass nlohmann_json::nlohmann_json SQLite::SQLite3 ZLIB::ZLIB
  ${csv_library})
