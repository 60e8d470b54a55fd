#pragma once

#include "collect/observations.h"

namespace rafter::attribute {

// Appends a row for each region that did anything. Returns the row's id for each region.
std::vector<std::optional<int>> add_regions(const collect::Observations& seen, Profile& profile);

}  // namespace rafter::attribute
