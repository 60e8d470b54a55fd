// The native code that ran for one place of a Python program.
#pragma once

#include "attribute/code/attribution.h"
#include "collect/observations.h"

namespace rafter::attribute {

// The first kernel has no name, and holds all that is too slight for a row; the others do not name
// it as their parent yet. The interpreter is one row. Uses are of `profile`'s objects, to which
// some may be added.
Attribution native_rows(collect::Observations& seen, int place, const AttributionOptions& options,
                        Profile& profile);

}  // namespace rafter::attribute
