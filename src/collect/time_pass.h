// The native run, sampled.
#pragma once

#include <memory>

#include "collect/live_pass.h"
#include "launch/running.h"

namespace rafter::collect {

// With `events`, the hardware's counters watch the same run.
std::unique_ptr<LivePass> time_pass(launch::Start start, Registry registry,
                                    launch::SamplerChoice choice,
                                    std::optional<EventPlan> events = std::nullopt);

// Null, with `errno` set, where perf events are refused.
std::unique_ptr<LivePass> time_pass(launch::RunningProcess& process, Registry registry);

// Adds a warning if samples were dropped, or if much of the time was not seen by any.
void warn_of_gaps(Registry& registry, const TimeFacts& times, std::uint64_t dropped);

}  // namespace rafter::collect
