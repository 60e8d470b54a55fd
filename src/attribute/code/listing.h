// The source text that a profile carries, so that it can be read elsewhere.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rafter::attribute {

class SourceFiles {
 public:
  std::optional<std::string> line(const std::string& file, int number);
  // All of them, or none if the file cannot be read.
  const std::vector<std::string>& lines(const std::string& file);

 private:
  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace rafter::attribute
