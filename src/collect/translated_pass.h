// A run in the translator: the count pass, or the traffic pass.
#pragma once

#include "collect/observations.h"
#include "launch/plan.h"

namespace rafter::collect {

// Of all translated passes of a recording. `host`'s caches become those that are simulated.
wire::Settings settings_for(const launch::Options& options, Device& host);

// `traffic` is what an earlier traffic pass counted, from which windows take their misses. Throws
// NoSharedMemory before the program starts.
Observations run_translated_pass(launch::Start start, Registry registry,
                                 const launch::Options& options, const launch::Step& step,
                                 wire::Settings settings, const Device& host,
                                 const CountFacts* traffic = nullptr);

}  // namespace rafter::collect
