// Runs a program's passes, and joins them into a profile.
#pragma once

#include "record/recording.h"

namespace rafter::record {

// Throws Error if the program cannot be started. It leaves the signals that ask Rafter to stop
// blocked, so that the profile can be saved.
Outcome record(const launch::Options& options, const Services& services);

}  // namespace rafter::record
