#pragma once

#include "report/report.h"
#include "report/values.h"

namespace rafter::report {

// The JSON report, but for its timeline and callers.
Json profile_json(const Profile& profile, const analysis::Findings& findings,
                  const analysis::ResourceGroups& groups);

}  // namespace rafter::report
