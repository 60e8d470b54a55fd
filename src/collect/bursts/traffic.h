// Makes the traffic that bursts simulated stand for the whole run.
#pragma once

#include "collect/bursts/findings.h"
#include "collect/counting/object_tally.h"

namespace rafter::collect {

// `counts` has what was simulated, and gets estimates with their errors. For the counts of a
// region, `others` are the findings of the whole run. `objects` follow in proportion.
void estimate_traffic(const BurstFindings& findings, CountFacts& counts,
                      const BurstFindings* others = nullptr, ObjectFacts* objects = nullptr);

}  // namespace rafter::collect
