// The program's code from one address on, decoded and cut into the blocks of a trace.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "isa/x86/cost.h"
#include "isa/x86/registers.h"
#include "runtime/translator/code/code_map.h"
#include "wire/arena.h"

namespace rafter::runtime {

inline constexpr std::size_t most_steps = 400;
inline constexpr std::uint64_t longest_trace_bytes = most_steps * ZYDIS_MAX_INSTRUCTION_LENGTH;

// Of the status flags. `inc` leaves the carry flag alone, so that one is followed apart.
struct LiveFlags {
  bool carry = true;
  bool others = true;
};

struct Step {
  Step() {}  // NOLINT: the decoder fills in `instruction`, which is large

  std::uint64_t address = 0;
  std::span<const std::uint8_t> bytes;
  isa::Flow flow = isa::Flow::next;
  bool known = true;  // otherwise `instruction` says nothing
  int rip_displacement_at = 0;
  isa::RegisterUse use;
  isa::Cost cost;
  LiveFlags live;  // before it
  isa::x86::Decoded instruction;

  std::uint64_t next() const { return address + bytes.size(); }
  std::uint64_t target() const { return instruction.target(address); }
  isa::RegisterSet touched() const { return use.read | use.written; }
};

struct Block {
  std::span<const Step> steps;  // none, where it only counts a branch's falling through
  bool loops = false;           // its last instruction branches to its first
  LiveFlags live;               // before it
  wire::CounterId counter = 0;
  // These are set only in a trace that is tuned.
  bool is_derived = false;  // it has the counter of the one before, whose taken branch is counted
  bool is_short = false;    // a loop of few trips
  bool has_several_trips = false;  // enough to pay for counting them before it starts
  unsigned copies = 1;             // of a loop's body, which share one count
  bool repeats = false;  // it leads to the start of the trace's next copy, and not of the trace
  bool leaves = false;   // an empty block, after which the trace is left

  std::span<const std::uint8_t> text() const {
    return {steps.front().bytes.data(), steps.back().next() - steps.front().address};
  }
};

struct Plan {
  // What stands in the way of the first instruction, if there are no blocks.
  enum class Obstacle { unfetchable, invalid, refused };

  std::optional<code_map::Code> code;
  std::vector<Block> blocks;
  std::uint64_t end = 0;
  Obstacle obstacle = Obstacle::unfetchable;
  wire::Refusal refusal = wire::Refusal::none;
};

bool is_plain_branch(const Step& step);
bool has_dead_flags(const Block& block);  // anywhere

// For code that will lie near `translated`. It holds until the next call.
Plan& plan_trace(std::uint64_t address, std::uint64_t translated);

}  // namespace rafter::runtime
