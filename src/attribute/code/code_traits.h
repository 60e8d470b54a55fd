// Reads from machine code how it was compiled, and what stands in the way of vectors.
#pragma once

#include <vector>

#include "attribute/code/function_body.h"
#include "model/profile.h"

namespace rafter::attribute {

CodeTraits traits_of(symbols::Module& module, const FunctionBody& body);

// From the busiest of `parts`, which are loops of the body's graph.
void add_loop_traits(symbols::Module& module, const FunctionBody& body,
                     const std::vector<int>& parts, CodeTraits& traits);

}  // namespace rafter::attribute
