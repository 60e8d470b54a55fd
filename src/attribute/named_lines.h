// The text of the lines that reports name though no time may be spent in them.
#pragma once

#include "model/profile.h"

namespace rafter::attribute {

// Gives each kernel its first line, and each function the lines of its calls and those that
// allocate the objects that it is the first to use. A busy line of a function that is no kernel, as
// in Python, goes to the first kernel. They have no seconds.
void add_named_lines(Profile& profile);

}  // namespace rafter::attribute
