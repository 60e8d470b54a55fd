// Makes one profile of the files of ranks, or of separate passes.
#pragma once

#include <string>
#include <vector>

#include "model/profile.h"

namespace rafter::merge {

// It holds two ranks' files at a time. A file that is left out is named in a warning. Throws Error
// if none is left, or if it cannot be told which belong together.
Profile merge(const std::vector<std::string>& paths);

}  // namespace rafter::merge
