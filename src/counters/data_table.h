// A TOML file of sections whose values are texts or lists of texts.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace rafter::counters {

using Section = std::map<std::string, std::vector<std::string>>;

// By section: "a.b" is [a.b]. Throws Error, with the line of a mistake.
std::map<std::string, Section> read_data_table(const std::filesystem::path& path);

}  // namespace rafter::counters
