// Which frames the program's author wrote, and after which of them a loop is named.
#pragma once

#include <vector>

#include "attribute/code/source_loops.h"

namespace rafter::attribute {

using Frames = std::vector<symbols::Frame>;

// The innermost of the user's that has a line, or else the innermost. They are marked.
const symbols::Frame& own_frame(const Frames& frames);

// The frames of the lambda or functor that a library's function is built around, ending at its
// first line. Empty for a function of the user's, and for one that holds none of the user's code.
Frames guest_of(const FunctionBody& body);

// A loop is named after the lambda or functor that it was given, if it does that one's work; or
// else after the innermost of the user's lines around it; or else after the function's guest.
Frames shown_place(const FunctionBody& body, const SourceLoops::Loop& loop, const Frames& guest);

}  // namespace rafter::attribute
