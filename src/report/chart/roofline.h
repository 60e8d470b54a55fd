// The roofline of one device, and the place of any row on it.
#pragma once

#include "analysis/findings.h"
#include "report/chart/chart.h"

namespace rafter::report {

struct Roofline {
  Chart chart;  // of the longest rows; the subject of each series is its kernel
  std::vector<const analysis::Judged*> unplotted;  // long rows that have no point
};

// It points into `findings`.
Roofline roofline_of(const Profile& profile, const analysis::Findings& findings, int device);

// The row under the roofs that it is held against, on the axes of `whole`. Nothing if it has no
// point.
std::optional<Chart> own_roofline(const Chart& whole, const Profile& profile,
                                  const analysis::Judged& row, std::optional<double> share);

// What is known of a row that has no point, or else why nothing is.
std::string in_place_of_a_point(const analysis::Judged& row);

// The highest rate of a CPU for the instructions of `work`, on as many threads as did it.
std::optional<double> mix_roof(const Device& device, const Work& work);

}  // namespace rafter::report
