// The functions at whose entry translated code tells the runtime. It needs the RuntimeLock.
#pragma once

#include <cstdint>
#include <string_view>

namespace rafter::runtime {

enum class Hook : std::uint8_t {
  none,
  swab,  // the markers of rafter.h
  likwid_start,
  likwid_stop,
  function_entry,  // of the function that --region names
  function_return,
};

namespace hooks {

// Looks for them, and for CPython, in a file whose code at `offset` has been mapped at `start`.
void find_in(int file, std::string_view path, std::uint64_t offset, std::uint64_t start,
             bool is_program);

void add(std::uint64_t address, Hook hook);
void remove(std::uint64_t begin, std::uint64_t end);
Hook at(std::uint64_t address);

}  // namespace hooks
}  // namespace rafter::runtime
