// The native run, sampled.
#pragma once

#include "record/facts.h"
#include "record/launch/process.h"
#include "record/record.h"
#include "record/session.h"

namespace rafter::record {

class CounterSampler;

struct TimePass {
  Ending ending;
  std::optional<TimeFacts> times;  // nothing if no sampler could enter the program
  bool entered = false;            // the sampler knew the first process
};

// `counters`, if any, watch the same run.
TimePass run_time_pass(Session& session, Streams streams, SamplerChoice choice,
                       CounterSampler* counters = nullptr);

// Adds a warning if samples were dropped, or if much of the time was not seen by any.
void warn_of_gaps(Session& session, const TimeFacts& times, std::uint64_t dropped);

}  // namespace rafter::record
