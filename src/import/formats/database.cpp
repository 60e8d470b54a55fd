#include "import/formats/database.h"

#include <fmt/format.h>
#include <sqlite3.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cmath>

namespace rafter::import {

Database::Database(const Input& input) : input_(input) {
  struct stat status{};
  fstat(input.descriptor(), &status);
  size_ = static_cast<std::size_t>(status.st_size);
  void* mapped = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                      input.descriptor(), 0);
  if (mapped == MAP_FAILED) fail("it cannot be mapped");
  memory_ = {mapped, [size = size_](void* address) { munmap(address, size); }};
  auto* bytes = static_cast<unsigned char*>(mapped);
  // These bytes would ask for a write-ahead log, which a database in memory cannot have.
  if (size_ > 20) bytes[18] = bytes[19] = 1;
  sqlite3* opened = nullptr;
  sqlite3_open(":memory:", &opened);
  handle_ = {opened, sqlite3_close};
  sqlite3_deserialize(opened, "main", bytes, status.st_size, status.st_size,
                      SQLITE_DESERIALIZE_READONLY);
  sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, longest_line);
  // A view is a program, and need not end.
  steps_left_ = 1000 + status.st_size / 5;
  sqlite3_progress_handler(
      opened, 1000, [](void* self) { return static_cast<Database*>(self)->may_go_on() ? 0 : 1; },
      this);
}

// Pages that were read are given back, or the whole file would end up resident.
bool Database::may_go_on() {
  constexpr std::size_t kept = 1 << 20;
  if (steps_left_ % 1024 == 0 && size_ > kept)
    madvise(static_cast<char*>(memory_.get()) + kept, size_ - kept, MADV_DONTNEED);
  return --steps_left_ >= 0;
}

bool Database::each(const char* sql, const std::function<void(Row)>& take) {
  sqlite3_stmt* prepared = nullptr;
  int result = sqlite3_prepare_v2(handle_.get(), sql, -1, &prepared, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> rows(prepared, sqlite3_finalize);
  if (result == SQLITE_ERROR) return false;
  if (result == SQLITE_OK) {
    while ((result = sqlite3_step(prepared)) == SQLITE_ROW) take({prepared});
  }
  if (result != SQLITE_DONE) fail(sqlite3_errmsg(handle_.get()));
  return true;
}

bool Database::has_table(std::string_view name) {
  return each(fmt::format("SELECT 1 FROM {} LIMIT 0", name).c_str(), [](Row) {});
}

void Database::fail(const char* cause) const {
  input_.fail(fmt::format("the database is truncated or damaged: {}", cause), "copy it again");
}

std::string_view Database::Row::text(int column) const {
  const unsigned char* bytes = sqlite3_column_text(statement, column);
  return bytes == nullptr ? "" : reinterpret_cast<const char*>(bytes);
}

double Database::Row::number(int column) const {
  const bool is_null = sqlite3_column_type(statement, column) == SQLITE_NULL;
  const double value = sqlite3_column_double(statement, column);
  return !is_null && value >= 0 && value < 1e25 ? value : NAN;
}

}  // namespace rafter::import
