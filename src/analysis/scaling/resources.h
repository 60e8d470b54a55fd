// How a kernel scales with its workers, and which resource goes with what it loses.
#pragma once

#include "analysis/scaling/series.h"

namespace rafter::analysis {

// Patterns of counters' names, as a shell has them, in any letter case. The first that fits counts.
struct ResourceGroups {
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  std::vector<std::string> shared;  // counters that see all the workers at once
};

struct Resource {
  std::string name;
  double significance = 0;
  std::vector<std::pair<std::string, double>> counters;  // with their weights, the largest first
};

struct Scaling {
  struct Point {
    double workers = 0;
    double seconds = 0;
    double loss = 0;  // of efficiency, against the fewest workers
    const Judged* run = nullptr;
  };
  const Kernel* kernel = nullptr;
  Parameters fixed;
  std::vector<Point> points;
  std::vector<Resource> resources;  // the most significant first
  std::string why_none;             // if there are none
};

std::vector<Scaling> scalings_of(const std::vector<Series>& series, const ResourceGroups& groups);

}  // namespace rafter::analysis
