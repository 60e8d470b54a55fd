// Reads and writes at addresses that the program gave, which may be bad. None needs the lock.
#pragma once

#include <cstdint>
#include <string>

namespace rafter::runtime {

inline constexpr std::uint64_t page_bytes = 4096;
constexpr std::uint64_t page_floor(std::uint64_t address) { return address & ~(page_bytes - 1); }
constexpr std::uint64_t page_ceiling(std::uint64_t address) {
  return page_floor(address + page_bytes - 1);
}

bool copy_in(void* to, std::uint64_t from, std::size_t size);
// `size` is at least 8.
bool copy_out(std::uint64_t to, const void* from, std::size_t size);

// The text at `address`, or null if it cannot be read to its end.
const char* checked_text(std::uint64_t address);

template <class Value>
bool copy_in(Value& to, std::uint64_t from) {
  return copy_in(&to, from, sizeof to);
}

}  // namespace rafter::runtime
