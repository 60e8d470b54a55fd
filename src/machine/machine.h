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

// Equal for two processes if one's measurement holds for the other: the same host, processor,
// caches, number of allowed CPUs and version of Rafter.
std::string identity();

// Takes several seconds, and shows its progress. The calling thread keeps its affinity, and no
// thread or descriptor is left behind.
Machine measure();

}  // namespace rafter::machine
