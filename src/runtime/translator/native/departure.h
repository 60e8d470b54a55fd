// How a process leaves the translator, and goes on natively.
#pragma once

#include <ucontext.h>

#include "runtime/translator/thread/thread.h"

namespace rafter::runtime {

// What concerns the whole process. It needs the RuntimeLock, and all threads still.
void prepare_departure(const Thread& thread);

// `context` is the program's own, at which the handler has found it in translated code.
[[noreturn]] void depart_from_handler(Thread& thread, ucontext_t& context);
// At a system call, made or not: the program goes on at `address`.
[[noreturn]] void depart_from_system_call(Thread& thread, std::uint64_t address);

}  // namespace rafter::runtime
