// The SQLite database that rocprofv3 writes from ROCm 7 on, through the views that it defines.
#include <fmt/format.h>
#include <sqlite3.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cmath>
#include <memory>

#include "import/formats/dispatches.h"
#include "import/formats/formats.h"

namespace rafter::import {
namespace {

// The file as a read-only database, so that nothing is written beside it.
class Database {
 public:
  explicit Database(const Input& input) : input_(input) {
    struct stat status{};
    fstat(input.descriptor(), &status);
    const auto size = static_cast<std::size_t>(status.st_size);
    void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                        input.descriptor(), 0);
    if (mapped == MAP_FAILED) fail("it cannot be mapped");
    memory_ = {mapped, [size](void* address) { munmap(address, size); }};
    auto* bytes = static_cast<unsigned char*>(mapped);
    // These bytes would ask for a write-ahead log, which a database in memory cannot have.
    if (size > 20) bytes[18] = bytes[19] = 1;
    sqlite3* opened = nullptr;
    sqlite3_open(":memory:", &opened);
    handle_.reset(opened);
    sqlite3_deserialize(opened, "main", bytes, status.st_size, status.st_size,
                        SQLITE_DESERIALIZE_READONLY);
    sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, longest_line);
    // A view is a program, and need not end.
    steps_left_ = 1000 + status.st_size / 5;
    sqlite3_progress_handler(
        opened, 1000, [](void* left) { return --*static_cast<std::int64_t*>(left) < 0 ? 1 : 0; },
        &steps_left_);
  }

  // Calls `take` with each row. False if the database has no such view or column.
  bool each(const char* sql, const auto& take) {
    sqlite3_stmt* prepared = nullptr;
    int result = sqlite3_prepare_v2(handle_.get(), sql, -1, &prepared, nullptr);
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> rows(prepared, sqlite3_finalize);
    if (result == SQLITE_ERROR) return false;
    if (result == SQLITE_OK) {
      while ((result = sqlite3_step(prepared)) == SQLITE_ROW) take(prepared);
    }
    if (result != SQLITE_DONE) fail(sqlite3_errmsg(handle_.get()));
    return true;
  }

 private:
  [[noreturn]] void fail(const char* cause) const {
    input_.fail(fmt::format("the database is truncated or damaged: {}", cause), "copy it again");
  }

  const Input& input_;
  std::shared_ptr<void> memory_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
  std::int64_t steps_left_ = 0;
};

std::string_view text(sqlite3_stmt* row, int column) {
  const unsigned char* bytes = sqlite3_column_text(row, column);
  return bytes == nullptr ? "" : reinterpret_cast<const char*>(bytes);
}

double number(sqlite3_stmt* row, int column) {
  const double value = sqlite3_column_double(row, column);
  return sqlite3_column_type(row, column) != SQLITE_NULL && value >= 0 && value < 1e25 ? value
                                                                                       : NAN;
}

Readings read_rocpd(Input& input) {
  Database database(input);
  Dispatches dispatches(input);
  bool has_counters = false;
  const auto begin = [&](sqlite3_stmt* row) {
    if (text(row, 0).empty()) return false;
    dispatches.begin({text(row, 0), text(row, 1), text(row, 2), text(row, 3), text(row, 4),
                      number(row, 5), number(row, 6)});
    return true;
  };
  const bool has_view = database.each(
      "SELECT kernel_name, agent_id, dispatch_id, start, end, grid_size, workgroup_size, "
      "counter_name, value FROM counters_collection",
      [&](sqlite3_stmt* row) {
        if (begin(row)) dispatches.add(dispatches.counter(text(row, 7)), number(row, 8));
        has_counters = true;
      });
  if (!has_counters &&
      !database.each("SELECT name, agent_abs_index, dispatch_id, start, end, grid_x * grid_y * "
                     "grid_z, workgroup_x * workgroup_y * workgroup_z FROM kernels",
                     begin) &&
      !has_view) {
    input.fail("this SQLite database is not rocprofv3's: it has no view 'counters_collection'",
               "a profile of Rafter's own needs no import");
  }
  Reading reading = dispatches.finish();
  database.each("SELECT product_name FROM rocpd_info_agent WHERE type = 'GPU' LIMIT 1",
                [&](sqlite3_stmt* row) {
                  for (Entry& entry : reading.entries) entry.machine.name = text(row, 0);
                });
  return {std::move(reading)};
}

}  // namespace

const Format rocpd_format{"rocprof", nullptr, read_rocpd,
                          std::string_view("SQLite format 3\0", 16)};

}  // namespace rafter::import
