#pragma once

#include <cstdint>
#include <filesystem>

namespace rafter::machine {

// The most memory that this process can touch without being refused, swapped or killed: the least
// of what is available, its resource limits and its control groups' limits. `root` holds /proc
// and /sys.
std::uint64_t memory_limit_bytes(const std::filesystem::path& root = "/");

// What all the processes of its control groups can touch beyond what they hold already.
std::uint64_t spare_memory_bytes(const std::filesystem::path& root = "/");

}  // namespace rafter::machine
