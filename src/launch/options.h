// What the user has asked of a recording.
#pragma once

#include <optional>
#include <string>
#include <vector>
#include "launch/placement.h"
#include "model/profile.h"

namespace rafter::launch {

enum class SamplerChoice { automatic, perf, timer };

struct Options {
  std::vector<std::string> command;
  bool twice = false;
  std::optional<PassKind> pass;        // to run only that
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
  bool stop = false;                         // the program, when the window closes
  std::optional<double> checkpoint_seconds;  // 0 for never
  bool all_sets = false;
  bool short_bursts = false;
  bool no_linking = false;
  bool far_cache = false;
};

}  // namespace rafter::launch
