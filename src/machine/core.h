// The constants of the model of the core that no scheduling table has.
#pragma once

#include "machine/team.h"
#include "model/device.h"

namespace rafter::machine {

// `team` has one thread, whose clock is `clock_hz`.
void measure_pipeline(Team& team, double clock_hz, Core& core);

// `data` is ordinary pages that have all been written, and `bytes` a power of two. A chase through
// all of it has taken `latency_seconds` a load.
void measure_misses(Team& team, const std::byte* data, std::size_t bytes, double latency_seconds,
                    Core& core);

}  // namespace rafter::machine
