#include "query/query.h"

#include <fmt/format.h>

#include <chrono>

#include "base/error.h"

namespace rafter::query {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds longest(10);
constexpr std::size_t most_result_bytes = 256 << 20;
constexpr std::int64_t most_memory_bytes = 1 << 30;

int only_reading(void*, int action, const char*, const char* function, const char*, const char*) {
  if (action == SQLITE_FUNCTION)
    return std::string_view(function) == "load_extension" ||
                   std::string_view(function) == "fts3_tokenizer"
               ? SQLITE_DENY
               : SQLITE_OK;
  return action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_RECURSIVE
             ? SQLITE_OK
             : SQLITE_DENY;
}

[[noreturn]] void fail(sqlite3* database) {
  const int code = sqlite3_errcode(database);
  if (code == SQLITE_INTERRUPT)
    throw Error(ExitStatus::bad_input,
                fmt::format("the query was stopped after {} s", longest.count()),
                "give any recursion an end");
  if (code == SQLITE_AUTH)
    throw Error(ExitStatus::bad_input, "a query may only read the profile", "write one SELECT");
  throw Error(ExitStatus::bad_input, sqlite3_errmsg(database),
              "the views are kernels, hot, total, objects, kernel_objects, timeline, advice, "
              "counters, parameters, mix, roofs, devices and warnings");
}

Datum cell_of(sqlite3_stmt* statement, int column) {
  const int type = sqlite3_column_type(statement, column);
  if (type == SQLITE_INTEGER || type == SQLITE_FLOAT)
    return sqlite3_column_double(statement, column);
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
  return text == nullptr ? Datum()
                         : Datum(std::string(text, sqlite3_column_bytes(statement, column)));
}

}  // namespace

Engine::Engine(store::Database database) : database_(std::move(database)) {
  database_.execute("PRAGMA temp_store = MEMORY; PRAGMA query_only = ON");
  sqlite3_hard_heap_limit64(sqlite3_memory_used() + most_memory_bytes);
  sqlite3_limit(database_.handle(), SQLITE_LIMIT_LENGTH, 1 << 24);
  sqlite3_db_config(database_.handle(), SQLITE_DBCONFIG_ENABLE_VIEW, 1, nullptr);
  sqlite3_db_config(database_.handle(), SQLITE_DBCONFIG_DQS_DML, 1, nullptr);
  sqlite3_set_authorizer(database_.handle(), only_reading, nullptr);
}

Grid Engine::run(const std::string& sql) const {
  sqlite3* database = database_.handle();
  Clock::time_point end = Clock::now() + longest;
  sqlite3_progress_handler(
      database, 1000,
      [](void* limit) { return Clock::now() > *static_cast<Clock::time_point*>(limit) ? 1 : 0; },
      &end);
  const char* rest = sql.c_str();
  const auto next_statement = [&] {
    sqlite3_stmt* prepared = nullptr;
    if (sqlite3_prepare_v2(database, rest, -1, &prepared, &rest) != SQLITE_OK) fail(database);
    return std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>(prepared, sqlite3_finalize);
  };
  const auto statement = next_statement();
  if (!statement || next_statement() || sqlite3_column_count(statement.get()) == 0)
    throw Error(ExitStatus::bad_input, "that is not one query", "write one SELECT");
  Grid grid;
  for (int column = 0; column < sqlite3_column_count(statement.get()); ++column)
    grid.columns.emplace_back(sqlite3_column_name(statement.get(), column));
  std::size_t bytes = 0;
  for (int status = 0; (status = sqlite3_step(statement.get())) != SQLITE_DONE;) {
    if (status != SQLITE_ROW) fail(database);
    std::vector<Datum>& row = grid.rows.emplace_back();
    for (int column = 0; column < std::ssize(grid.columns); ++column) {
      const auto* text =
          std::get_if<std::string>(&row.emplace_back(cell_of(statement.get(), column)));
      bytes += 2 * sizeof(Datum) + (text != nullptr ? text->size() : 0);
    }
    if (bytes > most_result_bytes)
      throw Error(ExitStatus::bad_input, "the query was stopped, because its result passed 256 MB",
                  "add a LIMIT");
  }
  return grid;
}

}  // namespace rafter::query
