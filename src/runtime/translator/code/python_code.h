// Which code is CPython's, and which that of its extension modules. Adding needs the RuntimeLock.
#pragma once

#include <atomic>
#include <cstdint>

namespace rafter::runtime::python_code {

void add_interpreter(std::uint64_t begin, std::uint64_t end);
void add_extension(std::uint64_t begin, std::uint64_t end);

// Whether the process has an interpreter whose places are counted apart.
bool is_followed();
bool is_interpreter(std::uint64_t address);
bool is_extension(std::uint64_t address);

// How often any thread has changed its place, or memory may have been unmapped; and only the
// second.
inline std::atomic<std::uint64_t> changes;
inline std::atomic<std::uint64_t> unmappings;

}  // namespace rafter::runtime::python_code
