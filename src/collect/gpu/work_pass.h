// Runs the program under Nsight Compute, which measures a few launches of each hot kernel.
#pragma once

#include "collect/gpu/activity.h"
#include "launch/process.h"
#include "sass/measurement.h"

namespace rafter::collect {

struct WorkPass {
  std::optional<launch::Ending> ending;  // nothing if it did not run
  sass::Measurement measured;            // where it is empty, a warning says why
};

// Hidden, after the pass that saw `activity`.
WorkPass run_work_pass(launch::Start start, const GpuActivity& activity);

// As the only pass: the first two launches of each kernel and shape, but for those that wait for
// other GPUs. Throws Error without Nsight Compute.
WorkPass run_work_pass_alone(const launch::Start& start);

}  // namespace rafter::collect
