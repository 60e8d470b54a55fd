// The runtime's private memory. None of this needs the lock.
//
// Some address space is held back. When memory runs out, that pays for the work in hand, and the
// process goes on natively.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace rafter::runtime::pages {

// `exhausted` does not return. It is called if what was held back is not enough either.
void set_up(void (*exhausted)());
void end_program();
[[noreturn]] void run_out();

// Zeroed.
void* allocate(std::size_t size);

struct Range {
  std::uint64_t start = 0;
  std::uint64_t size = 0;
};
// Gives back all of what `allocate` returned but for `kept`.
void trim(Range allocated, Range kept);
// Of memory that the runtime has mapped by other means.
void note(Range mapped);
// What there is to unmap when the translator leaves a process for good. It needs the lock.
std::vector<Range> all();

}  // namespace rafter::runtime::pages
