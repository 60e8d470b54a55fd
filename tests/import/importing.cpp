#include "importing.h"

#include <sqlite3.h>
#include <sys/mman.h>

#include "base/error.h"
#include "import/formats/read.h"
#include "import/join/join.h"
#include "report/report.h"

namespace rafter::test {

std::string sample(const std::string& name) {
  return read_file(RAFTER_SOURCE_DIR "/tests/import/samples/" + name);
}

nlohmann::json imported(const std::vector<std::string>& contents) {
  import::Readings readings;
  for (int number = 0; const std::string& content : contents) {
    Descriptor file(memfd_create("input", 0));
    EXPECT_EQ(write(file.get(), content.data(), content.size()), std::ssize(content));
    import::Input input(std::to_string(number++), std::move(file));
    for (import::Reading& reading : import::read_input(input, {}))
      readings.push_back(std::move(reading));
  }
  return nlohmann::json::parse(report::json(import::join(std::move(readings)), false));
}

std::string refusal_of(const std::string& content) {
  try {
    imported({content});
    return "";
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), ExitStatus::bad_input);
    return error.what();
  }
}

std::string database_of(const std::string& sql) {
  const TemporaryFolder folder;
  sqlite3* database = nullptr;
  sqlite3_open((folder / "db").c_str(), &database);
  const std::string script = "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;" + sql;
  EXPECT_EQ(sqlite3_exec(database, script.c_str(), nullptr, nullptr, nullptr), SQLITE_OK);
  sqlite3_close(database);
  return read_file(folder / "db");
}

std::vector<std::string> warnings_of(const nlohmann::json& report) {
  std::vector<std::string> ids;
  for (const auto& warning : report["warnings"]) ids.push_back(warning["id"]);
  return ids;
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  EXPECT_NE(text.find(from), std::string::npos) << from;
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

}  // namespace rafter::test
