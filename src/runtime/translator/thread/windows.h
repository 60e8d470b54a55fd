// A thread's reports of what its counters have gained, which divide its work into time windows.
// What cannot be sent now stays for the next report. Neither call needs a lock.
#pragma once

#include "runtime/translator/thread/thread.h"

namespace rafter::runtime {

// No count of the thread's may be in a register.
void end_window(Thread& thread);
void end_window_if_due(Thread& thread);

}  // namespace rafter::runtime
