// Makes the time that was sampled between bursts stand for the whole run.
#pragma once

#include "collect/bursts/findings.h"
#include "collect/places/call_paths.h"

namespace rafter::collect {

// An instruction is taken to be as fast in bursts as it was between them, natively. Where nearly
// all its executions were in bursts, the rest is left as doubt. System time was measured
// throughout.
void estimate_times(const BurstFindings& findings, CountFacts& counts, symbols::Catalog& catalog,
                    TimeFacts& times, CallPaths& paths);

}  // namespace rafter::collect
