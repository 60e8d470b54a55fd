// Turns what the machine was measured to do, and what a run was counted to do, into cycles.
#pragma once

#include "coresim/scheduler.h"
#include "model/roofs.h"

namespace rafter::coresim {

// Of one operation, over the whole run.
struct Totals {
  double executions = 0;
  double threads = 1;  // that ran it side by side
  double asked_bytes = 0;
  std::array<double, 3> moved_bytes{};  // at L2, L3 and DRAM
  bool streams = false;
  bool has_huge_pages = false;
  bool is_untraced = false;  // no burst saw it, so only the paths tell of its misses
};

// Of one operation, in the paths.
struct InPaths {
  double executions = 0;
  double misses = 0;
  double overshoots = 0;
  double wasted_lines = 0;
};

// The device has its `core`. The program's data takes up `footprint_bytes`.
Limits limits_of(const Device& device, const Tables& tables, double footprint_bytes);

Prices prices_of(const Operation& operation, const Totals& totals, const InPaths& seen,
                 const Device& device, const Roofs& roofs);

}  // namespace rafter::coresim
