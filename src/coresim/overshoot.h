// The lines that a prefetcher fetches in vain, beyond the end of each run of neighbouring lines.
#pragma once

#include <span>

#include "coresim/observer.h"

namespace rafter::coresim {

// Sets `wasted_lines`. The events are those of the path, with their misses.
void find_overshoot(std::span<const Executed> path, std::span<Event> events);

}  // namespace rafter::coresim
