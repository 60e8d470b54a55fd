#pragma once

#include "model/profile.h"
#include "record/timeline/window_ledger.h"

namespace rafter::record {

// Gives the profile its timeline. `addresses` are as in Attribution.
void add_windows(const std::vector<CountedWindow>& windows,
                 const std::vector<std::vector<symbols::CodeAddress>>& addresses, Profile& profile);

}  // namespace rafter::record
