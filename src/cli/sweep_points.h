// The points that a sweep's --param options span.
#pragma once

#include "analysis/scaling/series.h"

namespace rafter::cli {

// Every combination of "NAME=A,B,C" or "NAME=LOW..HIGH*FACTOR", the last changing fastest. Throws
// Error.
std::vector<analysis::Parameters> points_of(const std::vector<std::string>& parameters);

// A value is not searched for further names.
std::string filled_in(const std::string& text, const analysis::Parameters& point);

}  // namespace rafter::cli
