// The members of the JSON report that say which data, why and when. Each adds to `root`, whose
// "kernels" are already there.
#pragma once

#include "analysis/timeline.h"
#include "report/values.h"

namespace rafter::report {

void add_objects(const Profile& profile, const analysis::Findings& findings, Json& root);
void add_advice(const Profile& profile, const analysis::Findings& findings, Json& root);
void add_timeline(const Profile& profile, const analysis::Findings& findings, Json& root);

Json phases_json(const analysis::Timeline& timeline);

}  // namespace rafter::report
