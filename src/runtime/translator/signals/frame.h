// The frames of the program's signal handlers, and its alternate stack.
#pragma once

#include "runtime/translator/signals/signals.h"

namespace rafter::runtime {

// Turns `context`, the program's state and mask at the signal, into that at its handler's start.
// `base_mask` is the mask that the handler's own is added to.
void enter_handler(Thread& thread, const siginfo_t& info, SignalSet base_mask, ucontext_t& context);

// `rt_sigreturn`. It returns only if a signal is deferred.
long return_from_handler(Thread& thread);

// `sigaltstack`, with the program's pointers.
long change_alternate_stack(Thread& thread, std::uint64_t wanted, std::uint64_t earlier);

}  // namespace rafter::runtime
