// A thread's two pointers: to the C library's data, and to its bank of counters.
#pragma once

#include <cstdint>

namespace rafter::runtime {

// Once, before the others.
void set_up_pointers();

std::uint64_t thread_pointer();
void set_thread_pointer(std::uint64_t base);

void set_bank_pointer(const void* base);
// A word of that bank.
std::uint64_t own_slot(std::uint64_t offset);

}  // namespace rafter::runtime
