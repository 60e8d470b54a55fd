// The clock of the schedule, which is work, so that a run's bursts repeat. Time enters it only
// where code is far slower than its instructions.
//
// A pace check comes to the runtime when its counter has run up to zero. It is then granted more
// counts, and their work is booked in advance.
#pragma once

#include "runtime/translator/code/trace.h"

namespace rafter::runtime {

// The thread may be halfway through a block.
void on_pace(Thread& thread, const Exit& exit);

// `user_ns` is the thread's CPU time outside the kernel.
void on_tick(Thread& thread, std::uint64_t user_ns, bool is_programs);

// At a tick in a block that has no pace check. A loop of such blocks would stop the clock.
void on_unpaced_tick(Thread& thread);

}  // namespace rafter::runtime
