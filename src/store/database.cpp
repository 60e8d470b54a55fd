#include "store/database.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <new>

namespace rafter::store {
namespace {

// Far above any real figure, and low enough that no sum or product of figures overflows.
constexpr double largest_figure = 1e100;

void check(sqlite3* database, int result) {
  if (result != SQLITE_OK) throw DatabaseError(sqlite3_errmsg(database));
}

}  // namespace

Database::Database() {
  sqlite3* opened = nullptr;
  const int result = sqlite3_open(":memory:", &opened);
  handle_.reset(opened);
  check(opened, result);
}

Database::Database(std::string_view image) : Database() {
  // A profile may come from anyone, and a view in place of a table could run for ever.
  sqlite3_db_config(handle(), SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  sqlite3_db_config(handle(), SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
  sqlite3_db_config(handle(), SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  auto* copy = static_cast<unsigned char*>(sqlite3_malloc64(image.size()));
  if (copy == nullptr) throw std::bad_alloc();
  std::ranges::copy(image, copy);
  // Bytes 18 and 19 are 2 once another tool has chosen a write-ahead log, which memory cannot have.
  if (image.size() > 19) copy[18] = copy[19] = 1;
  const auto size = static_cast<sqlite3_int64>(image.size());
  check(handle(),
        sqlite3_deserialize(handle(), "main", copy, size, size,
                            SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE));
}

void Database::execute(const std::string& sql) {
  check(handle(), sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr));
}

std::string Database::image() const {
  sqlite3_int64 size = 0;
  const std::unique_ptr<unsigned char, void (*)(void*)> bytes(
      sqlite3_serialize(handle(), "main", &size, 0), sqlite3_free);
  if (!bytes) throw std::bad_alloc();
  return {bytes.get(), bytes.get() + size};
}

Statement::Statement(const Database& database, const std::string& sql) {
  sqlite3_stmt* prepared = nullptr;
  check(database.handle(),
        sqlite3_prepare_v2(database.handle(), sql.c_str(), -1, &prepared, nullptr));
  handle_.reset(prepared);
}

bool Statement::next() {
  column_ = 0;
  const int result = sqlite3_step(handle_.get());
  if (result != SQLITE_ROW && result != SQLITE_DONE) {
    check(sqlite3_db_handle(handle_.get()), result);
  }
  return result == SQLITE_ROW;
}

void Statement::bind(double value) {
  if (!std::isfinite(value)) return bind(std::optional<int>());
  // A difference of two figures can round to just under zero.
  sqlite3_bind_double(handle_.get(), ++column_, std::max(value, 0.0));
}

void Statement::bind(std::string_view value) {
  sqlite3_bind_text64(handle_.get(), ++column_, value.data(), value.size(), SQLITE_STATIC,
                      SQLITE_UTF8);
}

void Statement::get(double& target) {
  expect(type() == SQLITE_FLOAT || type() == SQLITE_INTEGER);
  target = sqlite3_column_double(handle_.get(), column_);
  expect(target >= 0 && target <= largest_figure);
}

void Statement::get(std::string& target) {
  expect(type() == SQLITE_TEXT || type() == SQLITE_BLOB);
  const unsigned char* text = sqlite3_column_text(handle_.get(), column_);
  target.assign(text, text + sqlite3_column_bytes(handle_.get(), column_));
}

void Statement::expect(bool valid) const {
  if (valid) return;
  throw DatabaseError(
      fmt::format("impossible value in column {}", sqlite3_column_name(handle_.get(), column_)));
}

}  // namespace rafter::store
