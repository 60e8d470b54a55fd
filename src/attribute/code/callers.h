// The tree of call paths, by source function and line.
#pragma once

#include <vector>

#include "attribute/code/attribution.h"
#include "collect/places/call_paths.h"

namespace rafter::attribute {

// Each kernel's counts are divided among its callers as the translated pass's stacks divide them.
// Where they cannot be, the tree has only times, and `attribution` gets a warning.
// The nodes that `launches` end at come back in its values.
std::vector<CallNode> caller_tree(symbols::Catalog& catalog, const collect::CallPaths& paths,
                                  Attribution& attribution,
                                  std::map<collect::PathId, int>& launches);

}  // namespace rafter::attribute
