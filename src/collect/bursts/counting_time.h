// Takes the time that went to counting out of the samples.
#pragma once

#include "collect/bursts/findings.h"
#include "collect/places/call_paths.h"

namespace rafter::collect {

// A sample just after counting code may be that code's, or may end a wait for memory that the
// program would have had anyway. So no more is taken out than counting could have cost there. Such
// samples come in as `doubtful_seconds`, which is then half of what was taken.
void take_out_counting(const BurstFindings& findings, const CountFacts& counts,
                       symbols::Catalog& catalog, TimeFacts& times, CallPaths& paths);

}  // namespace rafter::collect
