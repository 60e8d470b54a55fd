// When a thread writes a path. That goes by its work, so that the same run gives the same paths.
#pragma once

#include "runtime/translator/code/trace.h"

namespace rafter::runtime::following {

// At a check of the pace of code that has done `work` in all. The thread's mode may change.
void begin_if_due(Thread& thread, const Pace& pace, std::uint64_t work);
// When the path is full: sends it, and goes back to the usual mode.
void finish(Thread& thread);
// A path's time is Rafter's own, up to here: the thread is back in its usual code.
void stop_clock(Thread& thread);
// Goes back with nothing sent.
void abandon(Thread& thread);

}  // namespace rafter::runtime::following
