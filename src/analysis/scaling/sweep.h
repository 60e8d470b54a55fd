// Makes one profile of a sweep's recordings.
#pragma once

#include "analysis/scaling/series.h"

namespace rafter::analysis {

// `runs` are of one point: a whole recording, and then any further time passes. Each function gets
// the median of its times.
void add_point(const std::vector<Profile>& runs, const Parameters& parameters, Profile& sweep);

}  // namespace rafter::analysis
