// Each call path with what was spent at its end: the common ground of the profilers' formats.
#pragma once

#include "model/profile.h"

namespace rafter::report {

struct StackFrame {
  std::string name;
  std::string file;      // empty if unknown
  int line = 0;          // likewise
  bool is_call = false;  // the line is that of a call, and not only of a loop or a function's head
  auto operator<=>(const StackFrame&) const = default;
};

struct Stacks {
  struct Column {
    std::string measure;  // "seconds", "instructions", "flops" or a level
    bool is_of_gpu;       // a GPU's work is no part of that of the host that launched it
  };
  struct Stack {
    std::vector<std::size_t> frames;  // the outermost first
    std::vector<double> amounts;      // by column, in base units
  };

  std::vector<Column> columns;  // only those that are known
  std::vector<StackFrame> frames;
  std::vector<Stack> stacks;
};

// A function's amounts are divided among what is inlined in it alike for each of its callers. Where
// the callers do not know a measure, its stacks begin at the function. Throws Error if none is
// known.
Stacks stacks_of(const Profile& profile);

// As a whole number: seconds become nanoseconds.
std::uint64_t whole_amount(const Stacks& all, const Stacks::Stack& stack, std::size_t column);

}  // namespace rafter::report
