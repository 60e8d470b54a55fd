#pragma once

#include "runtime/translator/x86/regions.h"

namespace rafter::runtime {

// Writes the trace for `address` at the end of `region`, and logs its blocks for the host. Its
// exits are not yet linked. With the `counts` of an earlier translation's blocks, it is tuned.
std::unique_ptr<Trace> translate(std::uint64_t address, Mode mode, Region& region,
                                 std::span<const std::uint64_t> counts);

}  // namespace rafter::runtime
