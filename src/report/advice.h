// Advice as people read it.
#pragma once

#include <string>

#include "analysis/advice/advice.h"
#include "report/report.h"

namespace rafter::report {

// "triad, a.c:12"
std::string place_of(const analysis::Advice& advice);

// What to fix, and which hot rows are at their roofs. Empty if nothing can be said.
std::string fix_first_section(const Profile& profile, const analysis::Findings& findings,
                              const TextOptions& options);

}  // namespace rafter::report
