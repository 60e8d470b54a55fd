#pragma once

#include <vector>

#include "collect/timeline/window_ledger.h"

namespace rafter::collect {

// Gives each window the seconds that its traced instructions would have taken natively: at its own
// pace if it was mostly counted, and otherwise at that of the same blocks in windows that were.
void time_bursts(std::vector<CountedWindow>& windows);

}  // namespace rafter::collect
