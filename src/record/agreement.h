// Whether one pass's counts may be divided by another's seconds.
//
// A program that times itself does less work when it is slowed. Its sign is a hot kernel whose
// seconds did not grow in the traffic pass. Fixed work can look the same, so the proof is a third
// pass, at another speed, that counts a different amount of work.
#pragma once

#include <optional>
#include <vector>

#include "record/attribution/attribution.h"

namespace rafter::record {

// Indices of kernels.
using KernelSet = std::vector<std::size_t>;

// Makes the counts unknown for each function that was timed but never counted. Returns those that
// took a part of the time that matters.
KernelSet forget_uncounted(Attribution& attribution);

KernelSet not_slowed(const Attribution& attribution, const PaceFacts& pace);

// Empty unless one of the `suspects` did other work in `again`; then all kernels that did.
KernelSet counted_differently(const Attribution& attribution, const CountFacts& first,
                              const CountFacts& again, const KernelSet& suspects);

// Marks them as not joinable, and returns the warning.
Warning disjoin(Attribution& attribution, const KernelSet& kernels, const std::string& reason);

}  // namespace rafter::record
