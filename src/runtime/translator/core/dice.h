// Varies an interval, so that it cannot fall in step with the program's own period. Every run
// throws the same numbers.
#pragma once

#include <cstdint>

namespace rafter::runtime {

struct Dice {
  std::uint32_t state = 1;

  // From half of `mean` to one and a half, and at least 1.
  std::uint64_t around(std::uint64_t mean) {
    state = state * 1664525 + 1013904223;
    return mean / 2 + 1 + (mean * (state >> 16) >> 16);
  }
};

}  // namespace rafter::runtime
