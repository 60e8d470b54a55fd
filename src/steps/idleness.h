// Why a GPU had nothing to do, from what the host did meanwhile.
#pragma once

#include <vector>

#include "model/gpu.h"
#include "steps/trace/trace.h"

namespace rafter::steps {

struct IdlePart {
  double start = 0;
  double end = 0;
  Spent cause = Spent::other;
  // Texts of where the host was, for `host` and `sync`.
  Index name = none;
  Index function = none;
  bool is_before = false;  // only the function that came next is known
};

// Divides the time from `start` until `next` begins. Some parts may be empty.
std::vector<IdlePart> explain_gap(const Trace& trace, double start, const Activity& next);

}  // namespace rafter::steps
