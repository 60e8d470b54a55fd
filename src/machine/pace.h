// A core's clock, and how many instructions it can start in a cycle.
#pragma once

#include "machine/team.h"
#include "model/device.h"

namespace rafter::machine {

// `team` has one thread.
void measure_pace(Team& team, Device& device);

}  // namespace rafter::machine
