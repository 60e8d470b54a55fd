// Makes the rows of a whole profile those that its author knows. It needs no file of the program's.
#pragma once

#include "model/profile.h"

namespace rafter::attribute {

// For a profile that has no pieces, and only once. The three steps follow.
void name_rows(Profile& profile);

// Puts each path that a stack was too deep to complete under its caller, if it has only one.
void adopt_strays(std::vector<CallNode>& callers);

// Gives what libraries do for one line of the user's a row, under the name that the line calls. The
// libraries' own functions become its children.
void add_library_calls(Profile& profile);

// Sets Kernel::instance where the short names and lines of busy kernels are the same.
void tell_instances_apart(Profile& profile);

}  // namespace rafter::attribute
