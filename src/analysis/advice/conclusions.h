#pragma once

#include "model/grid.h"
#include "model/profile.h"

namespace rafter::analysis {

// What the SQL views show beyond the facts. Each title is a table of the file's schema.
std::vector<Grid> conclusions_of(const Profile& profile);

}  // namespace rafter::analysis
