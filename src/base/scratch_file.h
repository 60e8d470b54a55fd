#pragma once

#include "base/descriptor.h"

namespace rafter {

// An empty file without a name, under TMPDIR. Throws Error.
Descriptor scratch_file();

}  // namespace rafter
