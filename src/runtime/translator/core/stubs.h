// The routines of stubs.S, and those that it calls.
#pragma once

#include <ucontext.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "wire/attach.h"

namespace rafter::runtime {

struct Thread;
struct ThreadState;

extern "C" {

// Translated code jumps here. Each saves the program's state and calls rafter_dispatch, which
// returns where to go on. After a miss, the target is in r11.
void rafter_enter();
void rafter_jump_miss();
void rafter_call_miss();
// Faster, for the entry of a function that takes no vectors: its caller expects to lose them all.
void rafter_enter_called();
std::uint64_t rafter_dispatch(Thread* thread);
std::uint64_t rafter_dispatch_marker(Thread* thread);

// Restores the program's state. If a signal is deferred or the thread is summoned, it single-steps
// from there on.
[[noreturn]] void rafter_resume(std::uint64_t translated);
void rafter_resume_tail();
void rafter_resume_end();

// Restores the program's state but for rcx, and goes on natively at `address`.
[[noreturn]] void rafter_leave(ThreadState* thread, std::uint64_t address);
// Native code calls this before some system calls. It changes only rax, rcx and r11, and rcx is
// then zero if the call is still to be made. `words` are the number and the arguments.
void rafter_native_call();
bool rafter_on_native_call(std::uint64_t* words);

// Makes a system call of the program's, unless a signal is deferred: then SYSTEM_CALL_NOT_MADE.
long rafter_system_call(long number, const std::uint64_t* arguments);
void rafter_system_call_check();
void rafter_system_call_made();
void rafter_system_call_skipped();
// The host makes a thread that waits there jump to this; see wire::WayOut.
long rafter_on_stopped_call(wire::Restart restart, std::uint64_t mask);

// The host sends each thread of a running process here. It saves the vectors and calls the next.
void rafter_gate();
[[noreturn]] void rafter_on_gate(const wire::StoppedThread* stopped, std::byte* vectors);
// Unmaps `count` pairs of an address and a size, and ends the thread. A copy of it runs anywhere.
void rafter_unmap_and_exit(const void* ranges, std::size_t count);
void rafter_unmap_and_exit_end();

// `clone` or `clone3`, whose child calls rafter_start_thread.
long rafter_clone(long number, const std::uint64_t* arguments, Thread* child);
[[noreturn]] void rafter_start_thread(Thread* thread);
// Clears `in_use` once the thread's stack is no longer needed.
[[noreturn]] void rafter_exit_thread(long status, std::atomic<bool>* in_use);

[[noreturn]] void rafter_return_through(ucontext_t* context);
void rafter_return_from_signal();
}

template <class Target>
std::uint64_t address_of(Target* pointer) {
  return reinterpret_cast<std::uint64_t>(pointer);
}

template <class Target>
Target* pointer_to(std::uint64_t address) {
  return reinterpret_cast<Target*>(address);
}

}  // namespace rafter::runtime
