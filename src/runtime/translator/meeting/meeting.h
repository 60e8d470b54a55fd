// Stops all the threads of the process for an errand; see core/errands.h.
//
// A running thread learns of one at its next visit to the runtime or its next tick, and is stepped
// to a Site. One that waits in the kernel is left there, and attends when it wakes. Whichever
// thread finds all the others still runs the errand.
#pragma once

#include "runtime/translator/thread/thread.h"

namespace rafter::runtime::meeting {

// Returns when there is no errand, or the thread is to go on natively. It must hold no lock, and
// nothing of the code cache. `address` is the program's next instruction. A thread that has left
// has all signals blocked, and its `parting_mask`.
void attend(Thread& thread, std::uint64_t address);

bool has_left(const Thread& thread);
// It changes when all translations are freed.
std::uint32_t generation();

}  // namespace rafter::runtime::meeting
