// Runs a program's passes, and joins them into a profile.
#pragma once

#include <functional>
#include <optional>

#include "attribute/gpu_rows.h"
#include "launch/options.h"

namespace rafter::record {

struct Recording {
  Profile profile;
  int status = 0;             // that Rafter is to pass on
  std::optional<int> signal;  // that it is to die of instead
};

// `machine` gives a profile with the roofs, and is called once the options are known to be good.
// Throws Error if the program cannot be started. It leaves the signals that ask Rafter to stop
// blocked, so that the profile can be saved.
Recording record(const launch::Options& options, const std::function<Profile()>& machine,
                 const attribute::GpuRoofs& gpu_roofs);

}  // namespace rafter::record
