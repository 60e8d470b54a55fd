// When each of a GPU's streams was busy, in a size that does not grow with the run.
#pragma once

#include <span>

#include "collect/gpu/activity.h"

namespace rafter::attribute {

// The rows are in the order of the device's kernels, and `origin` is the program's start. Launches
// of a stream are joined where they overlap, and where there are more than `most_slices`.
void add_stream_slices(const collect::GpuDevice& device, double origin, std::span<Kernel> rows,
                       std::size_t most_slices = 20'000);

}  // namespace rafter::attribute
