// The processor that Rafter runs on, as far as this process is allowed to use it.
#pragma once

#include <string>
#include <vector>

#include "model/device.h"
#include "model/profile.h"

namespace rafter::machine {

struct Machine {
  Device device;
  std::vector<Warning> warnings;
};

// Equal for machines with the same processors, caches and memory, under one version of Rafter.
std::string node_type();

// On one type of node, equal for two processes if one's measurement holds for the other.
std::string allowance();

// The whole machine, as far as can be told without measuring; and how many L3 caches it has.
std::pair<Device, int> unmeasured();

// Takes several seconds, and shows its progress. The calling thread keeps its affinity, and no
// thread or descriptor is left behind.
Machine measure();

}  // namespace rafter::machine
