// The tree of call paths, by source function and line.
#pragma once

#include <vector>

#include "record/attribution/attribution.h"
#include "record/sampling/call_paths.h"

namespace rafter::record {

// Each kernel's counts are divided among its callers as the translated pass's stacks divide them.
// Where they cannot be, the tree has only times, and `attribution` gets a warning.
// The nodes that `launches` end at come back in its values.
std::vector<CallNode> caller_tree(symbols::Catalog& catalog, const CallPaths& paths,
                                  Attribution& attribution, std::map<PathId, int>& launches);

}  // namespace rafter::record
