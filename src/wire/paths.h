// A path is a short stretch of what one thread really ran, for the model of the core. It is a list
// of words: one for a block, and then one for each address that its instructions use, in the order
// of their operands. It may end in the middle of a block.
#pragma once

#include <cstdint>

namespace rafter::wire {

struct PathBlock {
  static constexpr std::uint64_t mark = std::uint64_t{1} << 63;  // that no address has
  static constexpr unsigned address_bits = 48;

  std::uint64_t address = 0;
  std::uint64_t size = 0;  // of its code

  static PathBlock of(std::uint64_t word) {
    return {word & ((std::uint64_t{1} << address_bits) - 1), (word & ~mark) >> address_bits};
  }
  std::uint64_t word() const { return mark | size << address_bits | address; }
};

}  // namespace rafter::wire
