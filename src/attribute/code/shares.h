// A part of some work.
#pragma once

#include "model/work.h"

namespace rafter::attribute {

// Each figure of the work goes by the nearest of these.
struct WorkShare {
  double seconds = 0;
  double waiting = 0;
  double blocked = 0;
  double faults = 0;
  double instructions = 0;
  double flops = 0;
  double bytes = 0;

  static WorkShare all(double share) { return {share, share, share, share, share, share, share}; }
  // As `part` has of `whole`.
  static WorkShare between(const Work& part, const Work& whole);
  WorkShare& operator-=(const WorkShare& part);
};

Work part_of(Work work, const WorkShare& share);

// Of its counts, and of its bytes at L1; those beyond stay what they are unless this is `sampled`.
void set_count_method(Work& work, Method method);

}  // namespace rafter::attribute
