// Keeps a bank's wire::CallTable. Only the bank's own thread may call these, unless it is stopped.
#pragma once

#include "wire/arena.h"

namespace rafter::runtime::booking {

// From now on, or from their beginning if they are as new as the present context.
void watch(wire::Bank& bank, wire::CounterId begin, wire::CounterId end);

// Books what the watched counters have gained to the present context, and begins another. Returns
// false once the table is full.
bool change_context(wire::Bank& bank, wire::ContextId next);

}  // namespace rafter::runtime::booking
