#pragma once

#include <cstdint>
#include <string_view>

namespace rafter::runtime {

// Looks for hooks, for CPython and for global variables, in a file whose code at `offset` has been
// mapped at `start`. It needs the RuntimeLock.
void scan_symbols(int file, std::string_view path, std::uint64_t offset, std::uint64_t start,
                  bool is_program);

}  // namespace rafter::runtime
