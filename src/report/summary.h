// The parts of the summary that its other forms share.
#pragma once

#include "analysis/findings.h"

namespace rafter::report {

// What ran for how long, at which rate and under which roofs: whole lines, without the title.
std::string headlines(const Profile& profile, const analysis::Findings& findings);

}  // namespace rafter::report
