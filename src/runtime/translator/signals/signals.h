// The program's signals. The kernel delivers each to the runtime, on a stack of its own. One that
// does not arrive at a Site is deferred, and the thread is single-stepped to the next. There the
// program's state is recovered, and its handler gets a frame like the kernel's.
#pragma once

#include <ucontext.h>

#include "runtime/translator/thread/thread.h"

namespace rafter::runtime {

constexpr SignalSet only(int signal) { return SignalSet{1} << (signal - 1); }
inline constexpr SignalSet all_signals = ~SignalSet{0};
inline SignalSet& mask_of(ucontext_t& context) { return context.uc_sigmask.__val[0]; }

// Takes over the dispositions that the process has.
void take_over_actions(Thread& first);
// Gives the thread the program's `mask`, and returns the one that stands for it in the kernel.
SignalSet take_over_mask(Thread& thread, SignalSet mask);
// Records the program's action, and gives the kernel what stands for it.
long set_action(Thread& thread, int signal, const KernelAction& action);
// Gives the kernel the program's own actions.
void restore_actions(const SignalActions& actions);
void on_signal(int signal, siginfo_t* info, void* context);
[[noreturn]] void die_of(int signal);

// Returns the earlier one.
SignalSet set_mask(SignalSet mask);
// False if a signal is deferred: the system call at hand must then wait until it is delivered.
bool block_all_signals(SignalSet& earlier);
void send_again(const siginfo_t& info);
void set_trap_blocked(Thread& thread, bool blocked);

}  // namespace rafter::runtime
