// Makes the user's Python functions and lines the rows, with the native code under them.
#pragma once

#include "attribute/code/attribution.h"
#include "collect/observations.h"

namespace rafter::attribute {

// It replaces the kernels of `whole`, and its addresses with those that tell a row by themselves.
// `profile` has its objects by now. Returns the id of each place's row, or 0.
std::vector<int> regroup_by_python_line(collect::Observations& seen,
                                        const AttributionOptions& options, Attribution& whole,
                                        Profile& profile);

}  // namespace rafter::attribute
