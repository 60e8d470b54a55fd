// From a thread's state in translated code to the program's own.
#pragma once

#include <ucontext.h>

#include "runtime/translator/cache/code_cache.h"

namespace rafter::runtime {

// The state of a thread that is in the runtime on behalf of the instruction at `address`.
mcontext_t context_of(const Thread& thread, std::uint64_t address);

// Restores the borrowed registers and the program counter. Exact only at the site itself.
void recover_registers(const Thread& thread, const code_cache::Place& place, mcontext_t& context);

// Settles the counts of a block that is left at a site, before its registers are recovered. It
// needs the RuntimeLock.
void abandon_block(Thread& thread, const code_cache::Place& place, mcontext_t& context);
// After a look-up has missed: restores what it borrowed, and returns what it looked for.
std::uint64_t abandon_lookup(Thread& thread);
// When all traces are freed. It needs the RuntimeLock too.
void forget_shortfalls();

}  // namespace rafter::runtime
