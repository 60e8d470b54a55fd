// A foreign trace does not say which call each kernel of a graph was captured from.
#pragma once

#include <span>

#include "steps/trace/trace.h"

namespace rafter::steps {

// Gives the kernels of each replay their origins, where the captures that launched the same kernels
// agree on the operators. Those may be in any of the traces. Returns for each trace whether one of
// its captures was used.
std::vector<bool> link_captures(std::span<Trace* const> traces);

}  // namespace rafter::steps
