// What a roofline picture shows, before it is laid out.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/roofs.h"
#include "model/profile.h"

namespace rafter::report {

struct PlottedKernel {
  std::string label;
  std::optional<double> share;  // of the time
  double flop_rate = 0;
  std::map<Level, double> intensities;  // finite
  bool above_roof = false;
};

struct UnplottedKernel {
  std::string label;
  std::string figures;
};

struct Contents {
  std::string title;
  std::string subtitle;
  std::vector<analysis::Roofs::Ceiling> peaks;  // the highest first
  std::map<Level, double> bandwidths;
  std::vector<PlottedKernel> plotted;      // the longest first
  std::vector<UnplottedKernel> unplotted;  // no FLOPs, or no rate
  std::vector<std::string> notes;
};

Contents contents_of(const Profile& profile);

}  // namespace rafter::report
