// The rows of the default table and picture.
#pragma once

#include <vector>

#include "model/profile.h"

namespace rafter::analysis {

// A kernel, without the kernels under it that have rows of their own.
struct Row {
  const Kernel* kernel = nullptr;
  Work work;
  bool joinable = true;                // as in Kernel
  std::vector<const Kernel*> members;  // whose own work it sums
};

// They do not overlap, and together hold all the work outside regions. The longest comes first.
std::vector<Row> default_rows(const Profile& profile);

}  // namespace rafter::analysis
