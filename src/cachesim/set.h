// One set of a modelled cache. All zeros is an empty one.
#pragma once

#include <array>
#include <cstdint>

namespace rafter::cachesim {

inline constexpr unsigned line_shift = 6;
inline constexpr std::uint64_t line_bytes = 1U << line_shift;
inline constexpr int most_ways = 16;

struct alignas(16) Set {
  std::array<std::uint32_t, most_ways> tags;
  std::uint64_t order;  // four bits a way, most recently used first; kept relative to 0, 1, 2, ...
  std::uint16_t dirty;  // one bit a way
  std::uint16_t stale;  // likewise: not yet used in this epoch, so that its content is a guess
  std::uint16_t epoch;
};

}  // namespace rafter::cachesim
