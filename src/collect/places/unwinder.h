// Recovers a call path from a thread's registers and a copy of its stack.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "collect/places/address_space.h"

namespace rafter::collect {

// As much of a running thread's memory as can be read.
std::string read_thread_memory(int thread, std::uint64_t address, std::size_t size);

struct CallPath {
  // Innermost first. A caller's address is the last byte of its call instruction.
  std::vector<symbols::CodeAddress> frames;
  bool complete = false;  // it reaches the thread's first function
};

// `stack` begins at the stack pointer. If the copy was cut off, the outer frames, which change
// slowly, are read from `thread` as it is now, unless that is 0. The path is empty if the program
// counter is in no code. `of_frames` gets at least the registers of each frame.
CallPath unwind(symbols::Catalog& catalog, const AddressSpace& space,
                const symbols::Registers& registers, std::string_view stack, int thread,
                std::vector<symbols::Registers>* of_frames = nullptr);

}  // namespace rafter::collect
