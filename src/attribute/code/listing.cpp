#include "attribute/code/listing.h"

#include <filesystem>
#include <fstream>

namespace rafter::attribute {

const std::vector<std::string>& SourceFiles::lines(const std::string& file) {
  constexpr std::size_t longest_line = 400;
  const auto [entry, added] = files_.try_emplace(file);
  if (std::error_code ignored; added && std::filesystem::is_regular_file(file, ignored)) {
    std::ifstream stream(file);
    for (std::string text; std::getline(stream, text);) {
      if (text.ends_with('\r')) text.pop_back();
      entry->second.push_back(text.substr(0, longest_line));
    }
  }
  return entry->second;
}

std::optional<std::string> SourceFiles::line(const std::string& file, int number) {
  const std::vector<std::string>& all = lines(file);
  if (number < 1 || number > std::ssize(all)) return std::nullopt;
  return all[number - 1];
}

}  // namespace rafter::attribute
