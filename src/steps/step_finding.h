// Finds the steps of a training or inference loop.
#pragma once

#include <span>

#include "model/gpu.h"
#include "steps/trace/trace.h"

namespace rafter::steps {

struct FoundSteps {
  Steps steps;
  double start = 0;  // of the first after the warm-up
  double end = 0;
};

// `activities` are those of one GPU, in order.
std::optional<FoundSteps> find_steps(const Trace& trace,
                                     std::span<const Activity* const> activities);

// Whether an annotation of this name marks a step.
bool names_a_step(std::string_view name);

}  // namespace rafter::steps
