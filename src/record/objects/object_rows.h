// Divides each kernel's bytes among the objects.
#pragma once

#include "record/attribution/attribution.h"
#include "record/objects/object_tally.h"
#include "record/session.h"

namespace rafter::record {

// `attribution` has the addresses of the profile's kernels.
void add_objects(const ObjectFacts& facts, const CountFacts& counts, const Attribution& attribution,
                 Session& session, Profile& profile);

}  // namespace rafter::record
