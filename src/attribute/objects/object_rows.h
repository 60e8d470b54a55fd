// Divides each kernel's bytes among the objects.
#pragma once

#include "attribute/code/attribution.h"
#include "collect/counting/object_tally.h"
#include "collect/places/registry.h"

namespace rafter::attribute {

// `attribution` has the addresses of the profile's kernels.
void add_objects(const collect::ObjectFacts& facts, const collect::CountFacts& counts,
                 const Attribution& attribution, collect::Registry& registry, Profile& profile);

}  // namespace rafter::attribute
