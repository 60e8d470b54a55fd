// The text of the lines that reports name though no time may be spent in them.
#pragma once

#include "model/profile.h"

namespace rafter::attribute {

// Gives each kernel its first line, and each function the lines of its calls and those that
// allocate the objects that it is the first to use. A line of a function that is no kernel, as
// in Python, goes to the first kernel. They have no seconds.
void add_named_lines(Profile& profile);

// For a join, which drops cold listings and reads no source file.
using LineTexts = std::map<std::pair<std::string, int>, std::string>;
LineTexts texts_in(const Profile& profile);
void add_named_lines(Profile& profile, const LineTexts& texts);

}  // namespace rafter::attribute
