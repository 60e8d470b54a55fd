// From noisy timings to figures. A disturbance only ever slows a loop, so the best is the truth.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "model/device.h"

namespace rafter::machine {

// The rates that one figure reached, one for each round of measuring.
class Peak {
 public:
  void add(double rate);

  double best() const { return rates_.empty() ? 0 : rates_.front(); }

  // How far the third best round is below the best, as a fraction; 1 before there are three.
  double spread() const;

  // Whether more rounds are unlikely to change it.
  bool settled() const;

 private:
  std::vector<double> rates_;  // highest first
};

// How much of a last-level cache a program can use, given the read bandwidth for some sizes of
// data up to the reported one, and from memory.
std::uint64_t usable_bytes(std::uint64_t reported_bytes,
                           const std::map<std::uint64_t, double>& rate_by_size, double memory_rate);

// Raises each roof to what the others prove possible: more threads do no less than fewer, fewer do
// no less each than more, and a level moves no less than one class of its accesses or the next
// level out, whose bytes all pass through L2 and L3 too.
void reconcile(std::vector<Roof>& roofs);

}  // namespace rafter::machine
