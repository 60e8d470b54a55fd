// Gives a GPU's times their rows, with the few launches that were measured scaled up.
#pragma once

#include <functional>
#include "collect/observations.h"
#include "launch/options.h"

namespace rafter::attribute {

// Of the GPU that has this name; with none if they cannot be measured.
using GpuRoofs = std::function<Device(const std::string& name)>;

// `launch_nodes` has the node of the tree of callers for each path that launched a kernel.
void add_gpus(const collect::Observations& seen, const GpuRoofs& roofs,
              const std::map<collect::PathId, int>& launch_nodes, const launch::Options& options,
              Profile& profile);

}  // namespace rafter::attribute
