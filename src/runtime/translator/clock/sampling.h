// The samples of a translated pass.
#pragma once

#include <ucontext.h>

#include "runtime/translator/thread/thread.h"

namespace rafter::runtime {

// At a tick of the thread's CPU timer.
void sample_time(Thread& thread, const mcontext_t& interrupted);

// In the runtime, for a thread that will go on at `translated`.
void sample_work(Thread& thread, std::uint64_t translated, std::uint64_t work);

}  // namespace rafter::runtime
