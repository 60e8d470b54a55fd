#pragma once

#include "collect/timeline/window_ledger.h"
#include "model/profile.h"

namespace rafter::attribute {

// Gives the profile its timeline. `addresses` are as in Attribution, `region_rows` by region,
// and `place_rows` by place of a Python program.
void add_windows(const std::vector<collect::CountedWindow>& windows,
                 const std::vector<std::vector<symbols::CodeAddress>>& addresses,
                 const std::vector<std::optional<int>>& region_rows,
                 const std::vector<int>& place_rows, Profile& profile);

}  // namespace rafter::attribute
