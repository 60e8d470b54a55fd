// What the runtime does each time that translated code comes to it; see also core/stubs.h.
#pragma once

#include "runtime/translator/thread/thread.h"

namespace rafter::runtime {

// Makes the system call before `next`, as if translated code had come to it. Returns where that
// code goes on.
std::uint64_t make_system_call(Thread& thread, std::uint64_t next);

}  // namespace rafter::runtime
