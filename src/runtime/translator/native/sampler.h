// Samples a process that has gone on natively. %gs and all signals but one are the program's again,
// so none of this uses a Thread or takes the lock.
#pragma once

#include "runtime/common/region_stack.h"
#include "runtime/common/system_call.h"

namespace rafter::runtime {

struct Thread;

namespace native_sampler {

// glibc keeps this signal for cancelling threads, and so stops programs from blocking it, catching
// it or waiting for it.
inline constexpr int tick_signal = 32;

// Once, or the others do nothing. Threads that start from now on are in the regions of `creator`.
void start(RegionStack& creator);
// On a thread that leaves the translator.
void adopt(const Thread& thread);
// On a new thread, or in a forked child.
void adopt_newcomer();

// The C library's own action for the signal, which gets all that is not a tick. Null in a child
// that shares the memory of this process but not its actions.
KernelAction* displaced_action();

// A marker on the calling thread; the arguments are those of `swab`.
void mark(const char* name, void* unused, long action);

}  // namespace native_sampler
}  // namespace rafter::runtime
