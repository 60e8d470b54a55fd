// Gives a profile's rows the figures that the counters make.
#pragma once

#include "collect/counters/counter_sampler.h"
#include "collect/facts/facts.h"

namespace rafter::attribute {

// `addresses` are as in Attribution, and `region_rows` as add_regions returns them. A
// function's counts go to the regions in which its time was spent.
void add_counters(const collect::CounterFacts& facts,
                  const std::vector<std::vector<symbols::CodeAddress>>& addresses,
                  const collect::TimeFacts& times,
                  const std::vector<std::optional<int>>& region_rows, symbols::Catalog& catalog,
                  Profile& profile);

}  // namespace rafter::attribute
