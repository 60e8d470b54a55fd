// Takes a thread from one stage of the schedule to the next. None of this may hold the lock, unless
// it says so, and no count of the thread's may be in a register.
#pragma once

#include "runtime/translator/core/arena.h"
#include "runtime/translator/thread/thread.h"

namespace rafter::runtime {

// On a thread that starts, whose clock starts too. It may hold the lock.
void join_schedule(Thread& thread);

inline bool is_behind_schedule(const Thread& thread) {
  return arena::settings().tracing == wire::Tracing::in_bursts &&
         arena::head().schedule.stage.load(std::memory_order_relaxed) != thread.pacing.stage;
}
// On the thread itself, between traces: it may then need code of the other mode.
void follow_schedule(Thread& thread);

// Drains the buffer, and books all that has been traced so far. Another thread may do that for one
// that is still.
void settle(Thread& thread);

}  // namespace rafter::runtime
