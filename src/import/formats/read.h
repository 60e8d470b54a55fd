// Reads a file of any format that Rafter knows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "import/reading.h"

namespace rafter::import {

struct ReadOptions {
  std::optional<std::string> format;  // one of format_names(); otherwise the content tells
  std::optional<Mark> decimal;
};

std::vector<std::string> format_names();

// `path` may be a pipe, or "-" for standard input. Both throw Error, and return something.
Readings read_file(const std::string& path, const ReadOptions& options = {});
Readings read_input(Input& input, const std::optional<std::string>& format);

}  // namespace rafter::import
