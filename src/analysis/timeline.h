// The dynamic roofline: a point for each thread and window, and the phases that they fall into.
#pragma once

#include <vector>

#include "analysis/findings.h"

namespace rafter::analysis {

struct Moment {
  const Window* window = nullptr;
  Judged judged;  // its bound is that of the row that took most of it, which is also its kernel
  int phase = 1;
};

struct Phase {
  int number = 1;  // in the order of their first appearance
  Judged judged;   // its bound is the one that its rows spend most time under
  std::vector<std::pair<const Kernel*, double>> rows;  // with their shares of it, the largest first
  int threads = 0;
  double imbalance = 0;  // one less the threads' mean working time over the longest
  int visits = 0;        // by the thread that came most often
};

struct Timeline {
  std::vector<Moment> moments;  // in the profile's order
  std::vector<Phase> phases;
};

Timeline timeline_of(const Profile& profile, const Findings& findings);

}  // namespace rafter::analysis
