// The ranks of a job, in each format.
#pragma once

#include "analysis/ranks.h"
#include "report/report.h"
#include "report/values.h"

namespace rafter::report {

// For the summary. It is empty for fewer than two ranks.
std::string ranks_section(const Profile& profile, const analysis::Findings& findings,
                          const TextOptions& options);

// That, and a line for each rank.
std::string ranks_text(const Profile& profile, const TextOptions& options);

void add_ranks(const Profile& profile, const analysis::Findings& findings, Json& root);

}  // namespace rafter::report
