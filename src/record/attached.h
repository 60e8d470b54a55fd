// Records a window of a process that is running already.
#pragma once

#include <sys/types.h>

#include "record/recording.h"

namespace rafter::record {

// The command in `options` is the process's own. Throws Error if it can be neither translated nor
// sampled.
void record_attached(pid_t process, launch::Options options, const Services& services);

}  // namespace rafter::record
