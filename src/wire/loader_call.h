// How a program is started inside Rafter's loader. The loader gets the program's own arguments,
// which is what /proc/PID/cmdline shows, and one more variable at the end of the environment:
//
//   RAFTER_LOAD=ARENA_DESCRIPTOR LENGTH_OF_NAME NAME_GIVEN_TO_EXEC ELF_FILE   (the last two joined)
#pragma once

#include <string>
#include <vector>

#include "wire/executable.h"

namespace rafter::wire {

inline constexpr std::string_view load_prefix = "RAFTER_LOAD=";

// Variables that would act on the loader itself have their first letter changed in place.
inline void set_disguise(char* entry, bool disguised) {
  constexpr char shift = 'A' - 1;
  for (const std::string_view prefix : {"LD_", "GLIBC_TUNABLES=", "MALLOC_"}) {
    const auto changed = static_cast<char>(prefix[0] - shift);
    if (entry[0] == (disguised ? prefix[0] : changed) &&
        std::string_view(entry + 1).starts_with(prefix.substr(1))) {
      entry[0] = disguised ? changed : prefix[0];
    }
  }
}

// Rewrites the arguments of a script as the kernel would. `path` is a runnable program.
inline void prepare_loader_call(const std::string& path, int arena,
                                std::vector<std::string>& arguments,
                                std::vector<std::string>& environment) {
  std::string elf_file = path;
  if (arguments.empty()) arguments.emplace_back();
  for (int depth = 0; depth < most_nested_scripts; ++depth) {
    const int file = open(elf_file.c_str(), O_RDONLY | O_CLOEXEC);
    Shebang shebang;
    const bool is_script = shebang.read(file);
    close(file);
    if (!is_script) break;
    arguments.front() = elf_file;
    if (shebang.argument != nullptr) arguments.insert(arguments.begin(), shebang.argument);
    arguments.insert(arguments.begin(), elf_file = shebang.interpreter);
  }
  for (std::string& entry : environment) set_disguise(entry.data(), true);
  environment.push_back(std::string(load_prefix) + std::to_string(arena) + ' ' +
                        std::to_string(path.size()) + ' ' + path + elf_file);
}

}  // namespace rafter::wire
