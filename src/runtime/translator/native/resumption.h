// How a system call goes on after the host has stopped its thread.
#pragma once

#include "runtime/translator/thread/thread.h"
#include "wire/attach.h"

namespace rafter::runtime {

struct StoppedCall {
  wire::Restart restart = wire::Restart::none;
  std::uint64_t next = 0;      // the address after its instruction
  std::uint64_t since_ns = 0;  // when it began to wait; 0 if that is not known
  SignalSet mask = 0;          // the program's
};

// On the thread itself, with all signals blocked, and with `registers` as they were before the
// call. Returns where the program goes on: at the call, with what is left of its timeout; or after
// it, if a signal has come that would have ended it. `actions` is null if the kernel has them.
std::uint64_t resume(const StoppedCall& call, const SignalActions* actions, Registers& registers);

}  // namespace rafter::runtime
