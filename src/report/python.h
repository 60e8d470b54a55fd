// What a summary says of a Python program, besides its rows.
#pragma once

#include <string>

#include "report/table.h"

namespace rafter::report {

// The longest kernels under a line, as further rows of the table. Empty for any other row.
std::string rows_under_line(const analysis::Judged& row, const analysis::Findings& findings,
                            const WorkTable& table, bool all_rows);

// PyTorch's operators by their time on the CPU; or else the longest lines, where they are not rows.
std::string python_notes(const Profile& profile, const analysis::Findings& findings);

}  // namespace rafter::report
