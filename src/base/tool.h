// Running another program for its output.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rafter {

// Through `env`, so that variables may come first. With no input, and with its output and errors in
// the file `output`. Returns its wait status, or nothing if there is no such program.
std::optional<int> run_tool(std::vector<std::string> words, int output);

}  // namespace rafter
