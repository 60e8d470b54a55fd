// Starts and stops a thread's clocks.
#pragma once

#include "runtime/translator/thread/thread.h"

namespace rafter::runtime {

// On the thread itself, with signals blocked.
void adopt_without_ticks(Thread& thread);
void start_ticks(Thread& thread);
inline void adopt(Thread& thread) {
  adopt_without_ticks(thread);
  start_ticks(thread);
}
// Drains, and sends the last clock readings.
void retire(Thread& thread);

}  // namespace rafter::runtime
