#include "counters/data_table.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include "base/error.h"

namespace rafter::counters {
namespace {

[[noreturn]] void fail(const std::filesystem::path& path, const toml::source_region& where,
                       std::string_view cause) {
  throw Error(ExitStatus::bad_input,
              fmt::format("{}, line {}: {}", path.string(), where.begin.line, cause),
              "the tables in Rafter's 'share' folder, beside its 'bin', show the form");
}

void flatten(const std::filesystem::path& path, const toml::table& table, const std::string& name,
             std::map<std::string, Section>& sections) {
  for (const auto& [key, node] : table) {
    const std::string own(key.str());
    if (const toml::table* inner = node.as_table()) {
      flatten(path, *inner, name.empty() ? own : fmt::format("{}.{}", name, own), sections);
      continue;
    }
    std::vector<std::string>& texts = sections[name][own];
    const auto add = [&](const toml::node& value) {
      if (!value.is_string()) fail(path, value.source(), "a text in quotes was expected");
      texts.push_back(value.as_string()->get());
    };
    if (const toml::array* list = node.as_array()) {
      for (const toml::node& value : *list) add(value);
    } else {
      add(node);
    }
  }
}

}  // namespace

std::map<std::string, Section> read_data_table(const std::filesystem::path& path) {
  std::map<std::string, Section> sections;
  try {
    flatten(path, toml::parse_file(path.string()), "", sections);
  } catch (const toml::parse_error& error) {
    fail(path, error.source(), error.description());
  }
  return sections;
}

}  // namespace rafter::counters
