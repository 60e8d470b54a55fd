// What an instruction does, whatever its displacement and its immediates are. A large program runs
// millions of instructions, of some thousands of shapes, and each shape is decoded once.
#pragma once

#include <cstdint>
#include <span>

#include "collect/facts/facts.h"
#include "isa/instruction.h"

namespace rafter::collect {

struct Shape {
  std::uint8_t length = 1;
  std::uint8_t distance_bytes = 0;  // at its end, if it is a direct branch, jump or call
  bool reads_clock = false;
  std::uint16_t integer_operations = 0;
  isa::Flow flow = isa::Flow::next;
  isa::Cost cost;
  InstructionCounts none;  // the counts of one that never ran

  // Where the direct branch, jump or call that begins `code` goes, if it lies at `offset`.
  std::uint64_t target(std::span<const std::uint8_t> code, std::uint64_t offset) const;
};

// Of the first instruction of `code`, which is not empty. The result lasts for ever. Not safe for
// two threads at once.
const Shape& shape_of(std::span<const std::uint8_t> code);

}  // namespace rafter::collect
