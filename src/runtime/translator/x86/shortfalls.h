#pragma once

#include "runtime/translator/code/trace.h"

namespace rafter::runtime {

// Tells the host that the trace's code from `begin` to `end`, which was counted as a whole, did not
// run `counter` times.
void log_shortfall(const Trace& trace, std::uint16_t begin, std::uint16_t end,
                   wire::CounterId counter);

}  // namespace rafter::runtime
