#pragma once

#include <string>

#include "model/profile.h"

namespace rafter::report {

struct SummaryOptions {
  bool colour = false;    // the caller knows whether it has a terminal, and about NO_COLOR
  bool all_rows = false;  // not only those that fit on one screen
  std::string next;       // a command to suggest in the last line
};

// The run, its hot kernels, regions and warnings. Without kernels or a command, the roofs.
std::string summary(const Profile& profile, const SummaryOptions& options = {});

}  // namespace rafter::report
