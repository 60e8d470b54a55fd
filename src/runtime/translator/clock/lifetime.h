// Starts and stops a thread's clocks.
#pragma once

#include "runtime/translator/thread/thread.h"

namespace rafter::runtime {

// On the thread itself, with signals blocked.
void adopt(Thread& thread);
// Drains, and sends the last clock readings.
void retire(Thread& thread);

}  // namespace rafter::runtime
