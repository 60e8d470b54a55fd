// A thin, typed layer over an SQLite database in memory.
#pragma once

#include <sqlite3.h>

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "model/grid.h"
#include "model/names.h"

namespace rafter::store {

// SQLite refused something, or a value is not what its column promises.
class DatabaseError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Database {
 public:
  Database();
  explicit Database(std::string_view image);

  void execute(const std::string& sql);
  std::string image() const;
  sqlite3* handle() const { return handle_.get(); }

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
};

class Statement {
 public:
  Statement(const Database& database, const std::string& sql);

  // Runs the statement once, with the members of `values` as its parameters.
  template <class Tuple>
  void run(const Tuple& values) {
    column_ = 0;
    std::apply([this](const auto&... value) { (bind(value), ...); }, values);
    next();
    sqlite3_reset(handle_.get());
  }

  // Moves to the next row; false after the last.
  bool next();

  // Reads the row's next columns into a tuple of references.
  template <class Tuple>
  void read(const Tuple& targets) {
    std::apply([this](auto&... target) { ((get(target), ++column_), ...); }, targets);
  }

 private:
  void bind(double value);
  void bind(std::monostate) { sqlite3_bind_null(handle_.get(), ++column_); }
  void bind(const std::vector<Datum>& row) {
    for (const Datum& cell : row) std::visit([this](const auto& value) { bind(value); }, cell);
  }
  void bind(std::string_view value);
  void bind(std::integral auto value) {
    sqlite3_bind_int64(handle_.get(), ++column_, static_cast<std::int64_t>(value));
  }
  void bind(Named auto value) { bind(std::string_view(name_of(value))); }
  template <class Value>
  void bind(const std::optional<Value>& value) {
    if (value) return bind(*value);
    sqlite3_bind_null(handle_.get(), ++column_);
  }

  void get(double& target);
  void get(std::string& target);
  template <std::integral Integer>
  void get(Integer& target) {
    expect(type() == SQLITE_INTEGER);
    const std::int64_t value = sqlite3_column_int64(handle_.get(), column_);
    target = static_cast<Integer>(value);
    expect(static_cast<std::int64_t>(target) == value);
  }
  template <Named Enum>
  void get(Enum& target) {
    std::string name;
    get(name);
    const std::optional<Enum> value = from_name<Enum>(name);
    expect(value.has_value());
    target = *value;
  }
  template <class Value>
  void get(std::optional<Value>& target) {
    if (type() == SQLITE_NULL) return target.reset();
    get(target.emplace());
  }

  int type() const { return sqlite3_column_type(handle_.get(), column_); }
  void expect(bool valid) const;

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_{nullptr, sqlite3_finalize};
  int column_ = 0;
};

}  // namespace rafter::store
