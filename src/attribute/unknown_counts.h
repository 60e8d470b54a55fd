// Counts that a pass did not see whole are unknown, and not small.
#pragma once

#include <set>
#include "attribute/code/attribution.h"

namespace rafter::attribute {

// In each function that was timed and never counted.
void forget_uncounted(Attribution& attribution);

// In the total, and in each function that a sample found running `natively`.
void forget_incomplete(const std::set<symbols::CodeAddress>& natively, Attribution& attribution);

}  // namespace rafter::attribute
