// The least time that each part of a device needs for a piece of work, by its roofs. Bounds rest on
// it, and so does advice for work that has no account.
#pragma once

#include <array>

#include "model/roofs.h"

namespace rafter::analysis {

using MovedBytes = std::array<double, 3>;  // at L2, L3 and DRAM
MovedBytes moved_bytes(const Work& work);  // none where they are unknown
// Whether most of its lines are fetched from addresses that were themselves loaded.
bool is_mostly_indirect(const Work& work);

// All in seconds, for as many threads as did the work. It points to its arguments.
class LeastTimes {
 public:
  LeastTimes(const Device& device, const Roofs& roofs, const Work& work);

  double threads() const { return threads_; }

  double at_peak_compute() const;
  // With its own instructions: for their arithmetic, for their loads and stores at L1, and for
  // those and the width of the core together.
  double compute() const;
  double accesses() const;
  double core() const;

  double through(Level level, double bytes) const;
  // For the lines that its loads fetch, which come no faster than when nothing is written.
  double reading(Level level) const;
  // If one thread waited for each line in turn.
  double line_by_line(const MovedBytes& moved) const;
  // Each level brings the lines that it serves, at its bandwidth; or if no prefetcher can foresee
  // them, no faster than its latency allows.
  double moving(const MovedBytes& moved, bool is_foreseen) const;

 private:
  double by_class() const;
  double by_unit() const;
  double waiting_at(Level level, double bytes) const;

  const Device& device_;
  const Roofs& roofs_;
  const Work& work_;
  double threads_;
};

}  // namespace rafter::analysis
