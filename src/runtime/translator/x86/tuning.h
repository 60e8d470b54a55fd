// Makes a hot trace cheaper to count, from how often each of its blocks has run.
//
// - Where a branch is seldom taken, it is the taking that is counted, and the next block's count
//   follows from that. The edges that have counters are then those off a spanning tree.
// - A short loop of several blocks is repeated, each copy with its own counters: one counter in
//   memory would take longer to raise than a trip takes.
// - One more instruction or branch can double the time of a tight loop of one block. If it can be,
//   such a loop has its trips counted before it starts. Otherwise its pace is checked only where it
//   is entered, or if it has many trips, once for several copies of its body.
#pragma once

#include <span>

#include "runtime/translator/x86/plan.h"

namespace rafter::runtime {

// Returns how many copies of the first block there now are.
unsigned tune(Plan& plan, std::span<const std::uint64_t> counts);

}  // namespace rafter::runtime
