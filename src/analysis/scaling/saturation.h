// Each kernel's throughput against its size.
#pragma once

#include "analysis/scaling/fit.h"
#include "analysis/scaling/series.h"

namespace rafter::analysis {

struct SizedRun {
  double bytes = 0;    // of one launch
  double seconds = 0;  // likewise: the median of the best shape
  std::string shape;   // the parameters that were best at this size
  std::string
      regime;  // "size-limited", "cache-bound", "DRAM-bound", "core-bound" or "not saturated"
  const Judged* run = nullptr;
};

struct Saturation {
  const Kernel* kernel = nullptr;
  Parameters fixed;  // the workers that this curve is for
  std::vector<SizedRun> runs;
  SizeFit fit;
  bool is_core_bound = false;  // no cache makes a difference, so its plateau is not memory's

  // Of the largest size, split evenly over so many devices, each with caches of its own.
  double efficiency_on(double devices) const;
  std::optional<double> most_useful_devices() const;
};

std::vector<Saturation> saturations_of(const Profile& profile, const std::vector<Series>& series);

}  // namespace rafter::analysis
