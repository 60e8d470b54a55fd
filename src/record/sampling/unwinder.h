// Recovers a call path from a thread's registers and a copy of its stack.
#pragma once

#include <string_view>
#include <vector>

#include "record/sampling/address_space.h"

namespace rafter::record {

struct CallPath {
  // Innermost first. A caller's address is the last byte of its call instruction.
  std::vector<symbols::CodeAddress> frames;
  bool complete = false;                      // it reaches the thread's first function
};

// `stack` begins at the stack pointer. The path is empty if the program counter is in no code.
CallPath unwind(symbols::Catalog& catalog, const AddressSpace& space,
                const symbols::Registers& registers, std::string_view stack);

}  // namespace rafter::record
