// A run in the translator: the count pass, or the traffic pass.
#pragma once

#include <memory>

#include "collect/live_pass.h"
#include "launch/plan.h"
#include "launch/running.h"

namespace rafter::collect {

// Of all translated passes of a recording. `host`'s caches become those that are simulated.
wire::Settings settings_for(const launch::Options& options, Device& host);

struct Translation {
  const launch::Options& options;
  launch::Step step;
  wire::Settings settings;
  const Device& host;
  const CountFacts* traffic = nullptr;  // of an earlier pass, from which windows take their misses
};

// Both throw NoSharedMemory before the program is touched.
std::unique_ptr<LivePass> translated_pass(launch::Start start, Registry registry,
                                          const Translation& how);
// This one also throws attach::Obstacle.
std::unique_ptr<LivePass> translated_pass(launch::RunningProcess& process, Registry registry,
                                          const Translation& how);

}  // namespace rafter::collect
