// Runs a program's passes, and joins them into a profile.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/profile.h"
#include "record/ranks/placement.h"

namespace rafter::record {

enum class SamplerChoice { automatic, perf, timer };

struct Options {
  std::vector<std::string> command;
  bool twice = false;
  std::optional<std::string> pass;     // "time", "traffic" or "gpu", to run only that
  std::optional<Placement> placement;  // Rafter's own, under a launcher
  std::optional<std::string> ranks;    // the text of --ranks
  bool timeline = false;
  double interval_seconds = 0.01;
  bool objects = true;
  bool counters = false;
  std::optional<std::string> counter_table;  // in place of data/chips.toml
  bool keep_source = true;
  SamplerChoice sampler = SamplerChoice::automatic;
  std::optional<std::string> caches;  // the text of --cache
  std::optional<std::string> region;
  std::optional<double> skip;
  std::optional<double> duration;
  bool all_sets = false;
  bool short_bursts = false;
  bool no_linking = false;
  bool far_cache = false;
};

// Of the GPU that has this name; with none if they cannot be measured.
using GpuRoofs = std::function<Device(const std::string& name)>;

struct Recording {
  Profile profile;
  int status = 0;             // that Rafter is to pass on
  std::optional<int> signal;  // that it is to die of instead
};

// `machine` gives a profile with the roofs, and is called once the options are known to be good.
// Throws Error if the program cannot be started. It leaves the signals that ask Rafter to stop
// blocked, so that the profile can be saved.
Recording record(const Options& options, const std::function<Profile()>& machine,
                 const GpuRoofs& gpu_roofs);

}  // namespace rafter::record
