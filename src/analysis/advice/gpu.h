#pragma once

#include "analysis/advice/advice.h"

namespace rafter::analysis {

// Whether the row is of copies between the host and a device.
bool is_transfer(const Kernel& kernel);

std::vector<Advice> advise_on_gpus(const Profile& profile, const Findings& findings);

}  // namespace rafter::analysis
