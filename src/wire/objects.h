// What the traffic pass learns of the program's data.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace rafter::wire {

// A global variable, or all heap blocks or mappings from one call path. The log, or a message,
// describes each but the fixed ones. Numbers are shared by the processes of a pass.
using ObjectId = std::uint32_t;
inline constexpr ObjectId unknown_object = 0;
inline constexpr ObjectId stack_object = 1;
inline constexpr ObjectId code_object = 2;
inline constexpr ObjectId first_object = 3;

// Heap blocks up to this size are told apart only by the call of their allocator.
inline constexpr std::uint64_t largest_small_block = 256;

// The host looks for pointers into a block from this size on.
inline constexpr std::uint64_t smallest_divided_block = 1 << 20;

// The stretches of large blocks that the host wants as objects of their own.
struct Parts {
  static constexpr ObjectId first_object = 1U << 30;  // and so on, in their order
  struct Part {
    std::int32_t process;
    ObjectId block;
    std::uint64_t begin;
    std::uint64_t size;
  };
  std::atomic<std::uint32_t> used;
  std::array<Part, 4096> parts;
};

// Sums for one object and one recorded access, which its first traffic counter stands for.
struct Cell {
  // In place of an access: the object's blocks, and how many of its pages were found on a node.
  static constexpr std::uint32_t blocks = 0;
  static constexpr std::uint32_t first_node = 1U << 30;

  std::uint32_t access;
  ObjectId object;
  std::uint32_t next;  // in its chain, plus one
  std::uint32_t size;  // of the access
  // Lines touched, as far as they were sampled, and lines moved at L2, L3 and DRAM. Of blocks: how
  // many; their bytes, the largest, and the most that were live at once.
  std::uint64_t touches;
  std::array<std::uint64_t, 3> moved;
  // The distance from one address to the next that leads the vote. Of blocks, how many are live.
  std::int64_t stride;
  std::uint32_t votes;
  std::uint32_t lead;
  std::uint32_t writes;     // that were watched,
  std::uint32_t contended;  // and those to a line whose other bytes another thread keeps writing
  std::uint32_t located;    // misses whose page was looked up,
  std::uint32_t remote;     // and those where it lay on another node

  // Boyer and Moore's vote: a stride that has a majority ends up in the lead.
  void vote(std::int64_t seen, std::uint32_t access_size) {
    if (lead == 0) stride = seen;
    lead += seen == stride ? 1 : -1;
    ++votes;
    size = access_size;
  }
};

struct alignas(4096) CellTable {
  static constexpr std::uint32_t capacity = 1U << 18;
  std::uint32_t used;
  std::array<std::uint32_t, 1U << 15> chains;
  std::array<std::uint64_t, capacity / 64> gained;  // one bit a cell: since the last burst ended
  std::array<Cell, capacity> cells;  // when they run out, the last takes the rest and is not used
};

}  // namespace rafter::wire
