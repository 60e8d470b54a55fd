// A file as a read-only SQLite database, so that nothing is written beside it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "import/text/input.h"

struct sqlite3;
struct sqlite3_stmt;

namespace rafter::import {

inline constexpr std::string_view sqlite_magic{"SQLite format 3\0", 16};

class Database {
 public:
  struct Row {
    sqlite3_stmt* statement;
    std::string_view text(int column) const;
    double number(int column) const;  // NaN if it is NULL or negative
  };

  explicit Database(const Input& input);
  Database(const Database&) = delete;

  // Calls `take` with each row. False if the database has no such table or column.
  bool each(const char* sql, const std::function<void(Row)>& take);
  bool has_table(std::string_view name);

 private:
  bool may_go_on();
  [[noreturn]] void fail(const char* cause) const;

  const Input& input_;
  std::size_t size_ = 0;
  std::shared_ptr<void> memory_;
  std::shared_ptr<sqlite3> handle_;
  std::int64_t steps_left_ = 0;
};

}  // namespace rafter::import
