#pragma once

#include "attribute/code/attribution.h"

namespace rafter::attribute {

// Gives each kernel its ranks' seconds and FLOPs.
void divide_among_ranks(const std::optional<collect::TimeFacts>& times,
                        const std::optional<collect::CountFacts>& counts, Attribution& attribution);

}  // namespace rafter::attribute
