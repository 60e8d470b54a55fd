// Names the memory that Python code allocates.
#pragma once

#include "collect/observations.h"

namespace rafter::attribute {

// A block has the name of the variable that its statement assigns, if there is reason to think that
// it is the statement's result. Any other, such as a temporary, is called `file:line`.
void name_python_arrays(collect::Observations& seen);

}  // namespace rafter::attribute
