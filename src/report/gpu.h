// A GPU's steps and operators, as people read them.
#pragma once

#include "analysis/findings.h"
#include "report/report.h"

namespace rafter::report {

// For each kind of GPU: where the time of the first of them goes, and its share of the peaks.
std::string step_lines(const Profile& profile);

// `rows` are operators, and any kernels that none launched; the longest first.
std::string operator_table(const std::vector<analysis::Judged>& rows, double whole,
                           const TextOptions& options);

// Unknown work, the places of idle time, collectives, and each GPU of several.
std::string gpu_sections(const Profile& profile, const TextOptions& options);

}  // namespace rafter::report
