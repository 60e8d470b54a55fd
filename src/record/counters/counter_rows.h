// Gives a profile's rows the figures that the counters make.
#pragma once

#include "record/counters/counter_sampler.h"
#include "record/facts.h"

namespace rafter::record {

// `addresses` are as in Attribution, and `region_rows` as Regions::add_rows returns them. A
// function's counts go to the regions in which its time was spent.
void add_counters(const CounterFacts& facts,
                  const std::vector<std::vector<symbols::CodeAddress>>& addresses,
                  const TimeFacts& times, const std::vector<std::optional<int>>& region_rows,
                  symbols::Catalog& catalog, Profile& profile);

}  // namespace rafter::record
