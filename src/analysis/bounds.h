// Holding work against roofs. Each roof gives the least time that the work could take.
#pragma once

#include <optional>
#include <string>

#include "analysis/roofs.h"

namespace rafter::analysis {

struct Verdict {
  std::optional<std::string> bound;    // "compute", a level, "latency", "system" or "none"
  std::optional<double> headroom;      // to the nearest peak roof
  std::optional<double> mix_headroom;  // to the nearest roof for its own instructions
  bool above_roof = false;             // by more than the error of its time
};

class Judge {
 public:
  explicit Judge(const Device& device) : device_(device), roofs_(device) {}

  // All unknown if the work has no counts, or too few samples to give it a time.
  Verdict operator()(const Work& work) const;

  // The least time that its arithmetic, loads and stores take, if all data is in L1.
  double core_seconds(const Work& work) const;
  double compute_seconds(const Work& work) const {
    return mix_compute_seconds(work, threads_of(work));
  }

 private:
  double threads_of(const Work& work) const;
  double peak_compute_seconds(const Work& work, double threads) const;
  double mix_compute_seconds(const Work& work, double threads) const;
  double unit_compute_seconds(const Work& work, double threads) const;
  bool can_rule_out(const Work& work, double threads) const;
  double mix_l1_seconds(const Work& work, double threads) const;
  bool waits_for_loads(const Work& work) const;

  const Device& device_;
  Roofs roofs_;
};

// Whether the time of `work` rests on enough samples to divide by.
bool is_timed(const Work& work);

}  // namespace rafter::analysis
