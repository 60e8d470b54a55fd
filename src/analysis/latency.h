// The latency that loads have to hide, from the levels that served them. It knows no prefetching.
#pragma once

#include <optional>

#include "model/device.h"

namespace rafter::analysis {

// The share of the loads that each level served. Empty unless the caches were simulated.
std::map<Level, double> served_shares(const Work& work);

// From the processor's samples of loads, where there are any. `remote_share` of those from memory
// came from another NUMA node.
std::optional<double> mean_load_latency(const Work& work, const Device& device,
                                        double remote_share = 0);

// A remote link's latency over a local one's, and likewise the time that it takes to move a byte.
struct RemotePenalty {
  double latency = 1;
  double transfer = 1;
};
std::optional<RemotePenalty> remote_penalty(const Device& device);

}  // namespace rafter::analysis
