// Makes a profile of what one pass saw.
#pragma once

#include "attribute/gpu_rows.h"
#include "collect/observations.h"

namespace rafter::attribute {

// `machine` has the roofs. Where the pass is to be joined with another, the profile has pieces.
Profile profile_of(collect::Observations seen, const Pass& pass, const launch::Options& options,
                   Profile machine, const GpuRoofs& gpu_roofs);

}  // namespace rafter::attribute
