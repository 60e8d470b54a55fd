// Recognises busy-waiting from the machine code alone, so that it works in stripped libraries.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

namespace rafter::symbols {

// Whether the instruction at `offset` lies on a short cycle that stores nothing, does no
// arithmetic, and either pauses or can only end when another thread writes to memory.
// `calls_yield` tells whether the call at an offset gives up the processor.
bool lies_on_spin_cycle(std::span<const std::uint8_t> code, std::uint64_t offset,
                        const std::function<bool(std::uint64_t)>& calls_yield);

}  // namespace rafter::symbols
