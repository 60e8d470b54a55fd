// Pairs the work of several profiles by the source that it was written in.
#pragma once

#include "analysis/findings.h"

namespace rafter::analysis {

struct Side {
  Judged judged;  // its kernel is the longest of those that it sums, or null for the total
  const Device* device = nullptr;
  std::vector<int> members;  // the ids of the kernels that it sums
};

struct Match {
  std::string name;
  std::vector<std::optional<Side>> sides;  // one for each profile
  bool is_of_windows = false;              // whose seconds say nothing of speed; see `per_work`
};

struct Comparison {
  Match total;
  std::vector<Match> kernels;  // those that matter in some profile, the longest first
};

// `aliases` give a kernel's name in the first profile for its name in another.
Comparison compare(const std::vector<Profile>& profiles,
                   const std::map<std::string, std::string>& aliases);

// Without return type, template arguments and parameters.
std::string bare_name(const std::string& name);

}  // namespace rafter::analysis
