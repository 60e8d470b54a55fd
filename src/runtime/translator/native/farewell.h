// Code that a thread runs on its way out of the runtime. It lies in pages that are never unmapped,
// so a signal handler may keep the thread there for any time. All of it takes the RuntimeLock.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/translator/thread/thread.h"

namespace rafter::runtime::farewell {

// With all signals blocked. The thread gets `mask` only once it is on the program's stack.
[[noreturn]] void leave(ThreadState& thread, SignalSet mask, std::uint64_t address);

// Changes `registers`, so that the system call which they describe has `value` for an argument.
// Returns the address of code that makes it, puts the program's own value back, and goes to `next`.
std::uint64_t call_with(Registers& registers, int argument, std::uint64_t value,
                        std::uint64_t next);

// Returns where the copy is.
std::uint64_t keep(std::span<const std::byte> bytes);

}  // namespace rafter::runtime::farewell
