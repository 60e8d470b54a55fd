// What the page holds beyond the JSON report, as dashboard/page.schema.json describes it. Each
// function adds to `root`, which already has the report's members.
#pragma once

#include "report/values.h"

namespace rafter::report {

// The rooflines, the timeline and the latencies, with each row's place on them.
void add_row_charts(const Profile& profile, const analysis::Findings& findings, Json& root);

// Each GPU's streams and gaps.
void add_streams(const Profile& profile, Json& root);

// All advice, frames and lines of Python, each with what it leads to.
void add_links(const Profile& profile, const analysis::Findings& findings, Json& root);

}  // namespace rafter::report
