// What the profile of a single pass keeps, so that `merge` can join it with the other's.
#pragma once

#include "record/attribution/attribution.h"

namespace rafter::record {

// Without `times`, the stretches of the traffic pass, and how long each kernel took in it.
void add_pieces(symbols::Catalog& catalog, const Attribution& attribution,
                const std::optional<TimeFacts>& times, const PaceFacts& pace, Profile& profile);

}  // namespace rafter::record
