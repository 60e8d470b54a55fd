// Moves a thread between regions, each of which has a bank of counters of its own.
#pragma once

#include "runtime/translator/code/hooks.h"
#include "runtime/translator/thread/thread.h"

namespace rafter::runtime {

// `address` is the hook's. Neither function may hold the RuntimeLock.
void on_hook(Thread& thread, Hook hook, std::uint64_t address);

// A worker catches up with its creator here: whenever it comes to the runtime, and so at its first
// indirect branch after a marker (see lookup::region_changes).
void follow_creator(Thread& thread);

}  // namespace rafter::runtime
