// What one thread on each NUMA node gets from the memory of each.
#pragma once

#include "machine/kernels/kernels.h"
#include "machine/machine.h"
#include "machine/topology.h"

namespace rafter::machine {

// Adds the device's links, and from the first its DRAM latency. They are measured in the pages that
// programs get, so the latency includes what a miss in the TLB costs.
void measure_links(const Topology& topology, const Features& features, std::uint64_t memory_bytes,
                   Machine& machine);

}  // namespace rafter::machine
