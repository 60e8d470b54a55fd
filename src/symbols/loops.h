// The blocks and loops of a function's machine code.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "isa/instruction.h"

namespace rafter::symbols {

struct Operation {
  std::uint64_t offset = 0;
  int length = 0;
  isa::Flow flow = isa::Flow::next;
  std::uint64_t target = 0;  // of a branch or a jump
};

struct FlowGraph {
  static constexpr int none = -1;

  struct Block {
    int first = 0;  // its operations, by index
    int last = 0;
    int next = none;              // the block that it falls into
    int taken = none;             // the block that it jumps to
    std::vector<int> successors;  // also those that an indirect jump may reach
    std::vector<int> predecessors;
    int loop = none;  // the innermost that holds it
  };
  struct Loop {
    int header = 0;
    int parent = none;        // always a smaller index
    std::vector<int> blocks;  // those of nested loops too; ascending
  };

  std::vector<Block> blocks;
  std::vector<Loop> loops;

  bool holds(int loop, int block) const;  // `none` holds every block
};

// `operations` ascend, and may leave out code that never ran. `entries` are where calls arrive.
FlowGraph find_loops(std::span<const Operation> operations, std::span<const std::uint64_t> entries);

}  // namespace rafter::symbols
