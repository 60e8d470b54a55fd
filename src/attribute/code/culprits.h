// Which lines, and which part of the core, the model blames for a row's time.
#pragma once

#include <span>

#include "attribute/code/function_body.h"
#include "model/profile.h"

namespace rafter::attribute {

// `observed` is the kernel's own code.
void add_culprits(const FunctionBody& body, std::span<const Observed> observed, double core_width,
                  Kernel& kernel);

}  // namespace rafter::attribute
