// Shares a stretch of wall time among the threads that ran in it.
#pragma once

#include <span>

#include "collect/places/call_paths.h"

namespace rafter::collect {

// CPU time that one thread spent on one call path.
struct Stint {
  int process = 0;
  int thread = 0;
  PlacedPath path;
  double cpu_seconds = 0;
  double system_seconds = 0;
  double doubtful_seconds = 0;
  int rank = -1;
  double wall_seconds = 0;  // set by `share_wall_time`
};

// Returns how much of the `length` seconds no thread ran in.
//
// Threads that work together split the time evenly. Serial and parallel code can alternate far
// faster than samples come, so a team counts as one thread, busy for as long as its leader was
// inside parallel regions.
double share_wall_time(std::span<Stint> stints, double length, int cpus);

}  // namespace rafter::collect
