// When the threads of a pass trace. Any of them may call these, with no lock.
//
// The longer a run has been, the longer its bursts are and the smaller their share of it: both go
// with the square root of the work so far. So their number grows only with its logarithm.
#pragma once

#include <cstdint>

#include "runtime/translator/traffic/replay.h"

namespace rafter::runtime::schedule {

// The most work that one piece of code may do between two visits to the runtime.
std::uint64_t longest_grant();
// How many times longer than a burst the gap after it is, on average.
double gap_per_burst();

// Begins or ends a round when that is due. `waiting` is the work that slow code's time is worth.
void add_work(std::uint64_t work, std::uint64_t waiting = 0);
void add_lines(const Lines& lines);

// For hot code that has been traced too little: the first starts a burst, if they have not had too
// large a share of the run, and the second makes this one go on.
void ask_for_burst(bool is_urgent);
void ask_for_round();

}  // namespace rafter::runtime::schedule
