// The few places where native code must still come to the runtime. Each gets a jump to a stub,
// which calls the runtime, runs the instructions that the jump displaced, and goes back.
//
// They are the markers, and the C library's system calls that start a thread or a program, or that
// would see the loader in place of the program.
#pragma once

#include <cstdint>

namespace rafter::runtime {

// It needs the RuntimeLock, and all threads still.
void divert_system_calls_and_markers();

// For a program that has its C library in itself.
void note_static_program(std::uint64_t entry);

}  // namespace rafter::runtime
