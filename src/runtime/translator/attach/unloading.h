// Takes the translator out of a process that it has attached to.
#pragma once

#include "runtime/translator/core/pages.h"

namespace rafter::runtime {

// Before the loader's C library allocates anything: its heap is to be one piece, and known.
void confine_heap();

// On the warden, which ends, once each thread has begun its way out. `image` is what the host had
// mapped. Where a thread does not get out in time, everything is left in place.
[[noreturn]] void unload(pages::Range image);
[[noreturn]] void end_warden();

}  // namespace rafter::runtime
