// What the profile of a single pass keeps, so that it can be joined with the other's.
#pragma once

#include "attribute/code/attribution.h"

namespace rafter::attribute {

// Without `times`, the stretches of the traffic pass, and how long each kernel took in it.
void add_pieces(symbols::Catalog& catalog, const Attribution& attribution,
                const std::optional<collect::TimeFacts>& times, const collect::PaceFacts& pace,
                Profile& profile);

}  // namespace rafter::attribute
