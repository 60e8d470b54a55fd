// What the replay needs of the processor that it runs on.
#pragma once

#include <cstdint>

namespace rafter::runtime {

// One bit for each of 64 entries.
struct Selection {
  std::uint64_t headers;
  std::uint64_t sampled;  // addresses within a line's length of the sampled sets
};

// Finds the few entries of the access buffer that the cache model must see.
using Filter = void (*)(const std::uint64_t* entries, std::size_t blocks, Selection* selections);

Filter choose_filter();

std::uint64_t cycle_count();

}  // namespace rafter::runtime
