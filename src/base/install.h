#pragma once

#include <filesystem>
#include <string_view>

namespace rafter {

// The path of a file that Rafter injects into programs: `lib/rafter/NAME` beside its own `bin`.
std::filesystem::path injected_file(std::string_view name);

// The path of a table that Rafter ships: `share/rafter/NAME`, likewise.
std::filesystem::path data_file(std::string_view name);

std::filesystem::path own_program();

}  // namespace rafter
