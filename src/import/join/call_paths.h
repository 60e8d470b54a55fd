// From operators to the kernels that they launched, and on into those kernels' functions.
#pragma once

#include "import/reading.h"

namespace rafter::import {

// `explanations` has one, or null, for each kernel before the operators.
void add_call_paths(const std::vector<std::shared_ptr<const sass::Explanation>>& explanations,
                    Profile& profile);

}  // namespace rafter::import
