// Divides a thread's counts among the places that call its long functions.
//
// When code first proves busy, the functions that the stack shows it to be in get a hook at their
// entries. Each entry then begins a context: see wire/calls.h. No return is hooked, so a context
// also holds what follows its call, which the host tells apart by the code. A thread spends only a
// small part of its work on hooks: when it would spend more, the most frequent one goes for good.
//
// Neither function may hold the RuntimeLock.
#pragma once

#include "runtime/translator/code/trace.h"

namespace rafter::runtime::contexts {

// At a pace check of code that has done `work` in all. Returns whether it hooked a function: the
// call that is under way then has no context, and only a sample can tell the host whose it is.
bool note_busy(Thread& thread, Trace& trace, std::uint64_t work);

void enter(Thread& thread, std::uint64_t entry);

}  // namespace rafter::runtime::contexts
