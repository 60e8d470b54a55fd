#include "attribute/python/sources.h"

#include <filesystem>
#include <fstream>
#include <iterator>

#include "base/text.h"
#include "wire/python.h"

namespace rafter::attribute {

const PythonSources::Statement* PythonSources::statement_at(const std::string& file, int line) {
  const auto [entry, added] = outlines_.try_emplace(file);
  if (std::error_code ignored; added && std::filesystem::is_regular_file(file, ignored)) {
    std::ifstream stream(file);
    entry->second = wire::PythonOutline(std::string(std::istreambuf_iterator<char>(stream), {}));
  }
  return entry->second.at(line);
}

PythonStatement kind_of(const PythonSources::Statement& statement) {
  if (statement.begins_with("import") || statement.begins_with("from"))
    return PythonStatement::import;
  return statement.is_loop() || has(statement.code, " for ") ? PythonStatement::loop
                                                             : PythonStatement::simple;
}

bool is_users_python(const std::string& file) {
  return !file.empty() && !file.starts_with('<') && !wire::is_python_library(file);
}

}  // namespace rafter::attribute
