// Which loop statement a loop of machine code came from.
#pragma once

#include <vector>

#include "record/attribution/function_body.h"
#include "record/attribution/listing.h"

namespace rafter::record {

// For each loop of the body's flow graph, the frames that lead to its statement.
std::vector<std::vector<symbols::Frame>> loop_places(const FunctionBody& body,
                                                     SourceFiles& sources);

}  // namespace rafter::record
