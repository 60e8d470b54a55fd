// The native run, sampled.
#pragma once

#include "collect/observations.h"

namespace rafter::collect {

// With `events`, the hardware's counters watch the same run.
Observations run_time_pass(launch::Start start, Registry registry, launch::SamplerChoice choice,
                           std::optional<EventPlan> events = std::nullopt);

// Adds a warning if samples were dropped, or if much of the time was not seen by any.
void warn_of_gaps(Registry& registry, const TimeFacts& times, std::uint64_t dropped);

}  // namespace rafter::collect
