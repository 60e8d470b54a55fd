// Runs the program under Nsight Compute, which measures a few launches of each hot kernel.
#pragma once

#include "import/reading.h"
#include "record/gpu/activity.h"
#include "record/launch/process.h"

namespace rafter::record {

struct WorkPass {
  std::optional<Ending> ending;  // nothing if it did not run
  import::Reading reading;
};

// Where it gives nothing, the session gets a warning that says why.
WorkPass run_work_pass(Session& session, const GpuActivity& activity, int input, double patience);

// As the only pass, with the program's own streams: the first two launches of each kernel and
// shape. Throws Error without Nsight Compute.
WorkPass run_work_pass_alone(Session& session);

}  // namespace rafter::record
