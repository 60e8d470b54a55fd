// The processor that Rafter runs on, as far as this process is allowed to use it.
#pragma once

#include <vector>

#include "model/device.h"
#include "model/profile.h"

namespace rafter::machine {

struct Machine {
  Device device;
  std::vector<Warning> warnings;
  bool operator==(const Machine&) const = default;
};

// The cached measurement for this hardware and set of allowed CPUs, or else a new one, which takes
// several seconds and says so on stderr. The calling thread keeps its affinity, and no thread or
// descriptor is left behind.
Machine this_machine();

// Measures even if there is a cached result, and replaces it.
Machine measure_again();

}  // namespace rafter::machine
