// Keeps a bank's wire::Evidence, for the accesses of traced code that is not cold.
#pragma once

#include <array>

#include "runtime/translator/code/trace.h"
#include "wire/arena.h"

namespace rafter::runtime::evidence {

using Weights = std::array<double, 3>;  // by level

void watch(wire::Bank& bank, const Trace& trace);

// What the counters have gained in this round stands only for itself.
void pass_over(wire::Bank& bank);
void end_round(wire::Bank& bank, const Weights& trust);
void end_burst(wire::Bank& bank, const Weights& weights);

}  // namespace rafter::runtime::evidence
