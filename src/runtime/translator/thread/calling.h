// The long calls that one thread is in.
#pragma once

#include <array>
#include <cstdint>

#include "wire/calls.h"

namespace rafter::runtime {

struct Calling {
  // One that has returned stays until another is entered no deeper in the stack.
  struct Frame {
    std::uint64_t stack_pointer = 0;
    std::uint64_t return_address = 0;
    std::uint64_t entry = 0;
    wire::ContextId context = 0;
  };
  struct Known {
    std::uint64_t key = 0;
    wire::ContextId context = 0;
  };
  struct Entered {
    std::uint64_t entry = 0;
    std::uint32_t times = 0;
  };

  std::array<Frame, 32> frames{};
  std::size_t depth = 0;
  std::array<Known, 256> known{};

  std::int64_t debt = 0;  // in instructions: what its hooks have cost, less its work meanwhile
  std::uint64_t paid_until = 0;       // in its work
  std::array<Entered, 61> entered{};  // since it was last free of debt
  std::uint32_t unhookings_seen = 0;
  std::uint64_t next_look_at = 0;  // in its work
};

}  // namespace rafter::runtime
