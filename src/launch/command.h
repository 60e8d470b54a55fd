// The program to run, found and checked before any pass starts.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "wire/executable.h"

namespace rafter::launch {

struct Command {
  std::string path;
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  wire::ExecutableKind kind = wire::ExecutableKind::invalid;
};

// Searches PATH as `env` does, and throws Error with its statuses.
Command find_command(const std::vector<std::string>& words);

// The Error for a program that `execve` refused.
[[noreturn]] void refuse_command(std::string_view name, int error);

}  // namespace rafter::launch
