// Which object each address belongs to, in steps of 16 bytes. An address keeps its owner until it
// is given another, so freeing needs no work. Any thread may call these, with no lock.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "wire/objects.h"

namespace rafter::runtime::owners {

// A tree of five levels. An entry is the owner of all that it covers, or the address of a node.
using Entry = std::atomic<std::uint64_t>;
inline constexpr unsigned fan_bits = 9;
inline constexpr unsigned fan = 1U << fan_bits;
inline constexpr unsigned leaf_shift = 4;
inline constexpr unsigned top_shift = leaf_shift + 4 * fan_bits;
inline constexpr std::uint64_t node_mark = std::uint64_t{1} << 63;

using Leaf = std::array<wire::ObjectId, fan>;
inline std::array<Entry, fan> root;

// The leaf that holds `address`; or null, and then `owner` is set.
[[gnu::always_inline]] inline Leaf* leaf_of(std::uint64_t address, wire::ObjectId& owner) {
  std::uint64_t entry = root[address >> top_shift & (fan - 1)].load(std::memory_order_acquire);
#pragma GCC unroll 3
  for (unsigned shift = top_shift - fan_bits; shift > leaf_shift; shift -= fan_bits) {
    if ((entry & node_mark) == 0) break;
    entry = reinterpret_cast<Entry*>(entry - node_mark)[address >> shift & (fan - 1)].load(
        std::memory_order_acquire);
  }
  owner = static_cast<wire::ObjectId>(entry);
  return (entry & node_mark) != 0 ? reinterpret_cast<Leaf*>(entry - node_mark) : nullptr;
}

[[gnu::always_inline]] inline wire::ObjectId of(std::uint64_t address) {
  wire::ObjectId owner = 0;
  const Leaf* leaf = leaf_of(address, owner);
  return leaf != nullptr ? (*leaf)[address >> leaf_shift & (fan - 1)] : owner;
}

void paint(std::uint64_t begin, std::uint64_t size, wire::ObjectId owner);

// Faster, for a run of small blocks that are likely to lie in one leaf. A leaf is never replaced.
class Cursor {
 public:
  [[gnu::always_inline]] wire::ObjectId of(std::uint64_t address) {
    return reaches(address) ? (*leaf_)[address >> leaf_shift & (fan - 1)] : owners::of(address);
  }
  [[gnu::always_inline]] void paint(std::uint64_t begin, std::uint64_t size, wire::ObjectId owner) {
    const std::uint64_t first = begin >> leaf_shift & (fan - 1);
    const std::uint64_t last = first + ((begin % 16 + size - 1) >> leaf_shift);
    if (last >= fan || !reaches(begin)) return owners::paint(begin, size, owner);
    for (std::uint64_t index = first; index <= last; ++index) (*leaf_)[index] = owner;
  }

 private:
  [[gnu::always_inline]] bool reaches(std::uint64_t address) {
    const std::uint64_t number = address >> (leaf_shift + fan_bits);
    if (number == number_ && leaf_ != nullptr) return true;
    wire::ObjectId owner = 0;
    number_ = number;
    leaf_ = leaf_of(address, owner);
    return leaf_ != nullptr;
  }

  std::uint64_t number_ = 0;
  Leaf* leaf_ = nullptr;
};

}  // namespace rafter::runtime::owners
