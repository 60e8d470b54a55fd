// The runtime's private memory. None of this needs the lock.
//
// Some address space is held back. When memory runs out, that pays for the work in hand, and the
// process goes on natively.
#pragma once

#include <cstddef>

namespace rafter::runtime::pages {

// `exhausted` does not return. It is called if what was held back is not enough either.
void set_up(void (*exhausted)());
void end_program();
[[noreturn]] void run_out();

// Zeroed.
void* allocate(std::size_t size);

}  // namespace rafter::runtime::pages
