// Pairs the lines of Python in several versions of a program.
#pragma once

#include <string>
#include <vector>

#include "model/profile.h"

namespace rafter::analysis {

// `names` has one for each kernel of each profile, which for a line is its function's. Lines are
// paired by their text, and those that were edited by their order. Where that fails, they keep the
// function's name, and so are compared together.
void pair_python_lines(const std::vector<Profile>& profiles,
                       std::vector<std::vector<std::string>>& names);

}  // namespace rafter::analysis
