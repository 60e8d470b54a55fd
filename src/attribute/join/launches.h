// Makes the few launches of a GPU kernel that were measured stand for all that were timed.
#pragma once

#include <set>
#include <span>

#include "model/profile.h"

namespace rafter::attribute {

class LaunchScaler {
 public:
  // For each shape that was timed. A shape that was not measured works at the pace of the longest
  // one that was.
  Work counts_of(const Kernel& kernel, const Launches& timed, std::span<const Launches> measured);
  // Once the kernel has the counts of all its shapes. Returns how many times the measured work
  // that is.
  double finish(Kernel& kernel, std::span<const Launches> measured);
  // Warns of what was scaled by time, and takes away the rates where the runs had other shapes.
  void report(Profile& profile) const;

 private:
  std::set<std::string> by_time_;
  std::set<std::string> differing_;
};

// Nsight Compute's peaks stand in for the roofs that could not be measured.
void add_missing_roofs(Device& device, const std::vector<Roof>& peaks);

}  // namespace rafter::attribute
