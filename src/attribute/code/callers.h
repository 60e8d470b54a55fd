// The tree of call paths, by source function and line.
#pragma once

#include <vector>

#include "attribute/code/attribution.h"
#include "collect/places/registry.h"

namespace rafter::attribute {

// What was counted in one of the translator's contexts goes to that context's call path. The rest
// is divided among the callers as the samples of work divide it. Where it cannot be, the tree has
// only times, and `attribution` gets a warning. `counts` may be null.
// The nodes that `launches` end at come back in its values.
std::vector<CallNode> caller_tree(collect::Registry& registry, const collect::CountFacts* counts,
                                  Attribution& attribution,
                                  std::map<collect::PathId, int>& launches);

}  // namespace rafter::attribute
