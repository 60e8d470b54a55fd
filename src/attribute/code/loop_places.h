// Which loop statement a loop of machine code came from.
#pragma once

#include <vector>

#include "attribute/code/function_body.h"
#include "attribute/code/listing.h"

namespace rafter::attribute {

// For each loop of the body's flow graph, the frames that lead to its statement.
std::vector<std::vector<symbols::Frame>> loop_places(const FunctionBody& body,
                                                     SourceFiles& sources);

}  // namespace rafter::attribute
