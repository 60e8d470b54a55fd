// Divides one GPU's time among work and the causes of idleness.
#pragma once

#include "steps/operator_calls.h"

namespace rafter::steps {

// Of the GPU with that number, which must have an activity. Gaps are in seconds from `origin`.
GpuTime time_of(int gpu, const Trace& trace, const OperatorCalls& calls, double origin);

}  // namespace rafter::steps
