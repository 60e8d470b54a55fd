// Work in forms that can be compared across devices, and the five factors of a speed-up.
#pragma once

#include <array>

#include "analysis/comparing/matching.h"

namespace rafter::analysis {

// seconds = lane_operations / (units * clock * ipc * lanes)
struct Comparable {
  std::optional<double> lane_operations;
  std::optional<double> units;  // threads at work, or multiprocessors
  std::optional<double> clock;
  std::optional<double> ipc;    // of one unit
  std::optional<double> lanes;  // for each instruction
  bool cycles_are_modelled = false;

  std::optional<double> issue_share;
  std::optional<double> lane_share;  // of a warp, or for FLOPs of the widest vector
  std::map<Level, double> hit_rates;
  std::map<std::string, double> roof_shares;  // "compute", and the levels
  std::optional<double> watts;
  std::optional<double> flops_per_joule;
};

Comparable comparable(const Side& side);

inline constexpr std::array factor_names{"work", "units", "clock", "ipc", "lanes"};

struct SpeedUp {
  std::optional<double> value;
  std::array<std::optional<double>, factor_names.size()> factors;
  std::optional<std::size_t>
      largest;  // in the direction of the whole; unknown unless all are known
};

SpeedUp speed_up(const Side& from, const Side& to);
// For the same amount of work, where each side did what it could in a given time.
SpeedUp per_work(SpeedUp speed);

}  // namespace rafter::analysis
