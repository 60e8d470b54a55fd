// Joins the readings that have events as well as sums.
#pragma once

#include "import/reading.h"

namespace rafter::import {

// Before the kernels are joined. A file that holds the capture of another's graph lends only that,
// and the files of several ranks become one reading.
void gather_traces(Readings& readings, std::vector<Warning>& warnings);

// `numbers` has the new number of each of the reading's entries.
void renumber_rows(Reading& reading, const std::vector<int>& numbers);

// Adds operators, the GPUs' time, ranks and data sheets to a profile that has kernels and devices.
void explain_traces(Readings& readings, Profile& profile);

}  // namespace rafter::import
