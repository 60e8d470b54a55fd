// When each of a GPU's streams was busy, in a size that does not grow with the run.
#pragma once

#include "model/profile.h"
#include "steps/trace/trace.h"

namespace rafter::steps {

// In seconds from `origin`. Launches of a stream are joined where they overlap, and where there are
// more than `most_slices`.
void add_stream_slices(const Trace& trace, double origin, std::size_t most_slices,
                       std::vector<Kernel>& kernels);

}  // namespace rafter::steps
