// Decides, from their headings alone, which files belong together.
#pragma once

#include <string>
#include <vector>

#include "model/profile.h"

namespace rafter::merge {

// The files of one rank's passes, that with the times first.
using Unit = std::vector<std::string>;

struct Survey {
  std::vector<Unit> units;  // by rank, each with the same passes; never empty
  std::vector<Warning> warnings;
};

Survey survey(const std::vector<std::string>& paths);

}  // namespace rafter::merge
