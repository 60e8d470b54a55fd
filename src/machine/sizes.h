// The processor's throughput against the size of a launch.
#pragma once

#include "model/profile.h"

namespace rafter::machine {

// Adds a kernel for each size, intensity and number of threads, with those as its parameters. A
// launch ends at a barrier that its threads spin on, as OpenMP's do.
void measure_sizes(Profile& profile);

}  // namespace rafter::machine
