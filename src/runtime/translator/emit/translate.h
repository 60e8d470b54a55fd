#pragma once

#include "runtime/translator/cache/regions.h"

namespace rafter::runtime {

// Writes the trace for `address` at the end of `region`, and logs its blocks for the host. Its
// exits are not yet linked.
std::unique_ptr<Trace> translate(std::uint64_t address, bool is_traced, Region& region);

}  // namespace rafter::runtime
